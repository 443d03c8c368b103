/* JSON from outside, read strictly, and JSON for others, written without cJSON's rounding surprises. */
#pragma once

#include <cjson/cJSON.h>
#include <stdbool.h>
#include <stdint.h>

#include "protocol/error.h"

enum { JSON_MAX_DEPTH = 32 };

/* Whole numbers beyond this are not exact as doubles. */
#define JSON_MAX_INTEGER INT64_C(9007199254740991)

/* `bytes` needs no NUL and may begin with a byte-order mark. Refuses trailing text, NULs, bytes that are not
 * UTF-8, numbers that overflow, repeated keys and deep nesting. Release with cJSON_Delete. */
int json_parse(const void *bytes, size_t length, cJSON **root, struct error *error);

/* The member, or NULL if it is absent or null, or if `object` is NULL or no object. */
const cJSON *json_member(const cJSON *object, const char *key);

/* Each getter fails, naming the key, if the member is absent, of another type or out of range, and then
 * leaves *value alone. For an optional member, ask json_member first. Results live as long as `object`. */
int json_get_bool(const cJSON *object, const char *key, bool *value, struct error *error);
int json_get_number(const cJSON *object, const char *key, double least, double most, double *value,
                    struct error *error);
int json_get_int(const cJSON *object, const char *key, int least, int most, int *value, struct error *error);
int json_get_int64(const cJSON *object, const char *key, int64_t least, int64_t most, int64_t *value,
                   struct error *error);
int json_get_string(const cJSON *object, const char *key, const char **value, struct error *error);
int json_get_array(const cJSON *object, const char *key, const cJSON **value, struct error *error);
int json_get_object(const cJSON *object, const char *key, const cJSON **value, struct error *error);

/* Copies a string of fewer than `size` bytes. */
int json_get_text(const cJSON *object, const char *key, char *value, size_t size, struct error *error);

/* A string among the `count` words, as its index. */
int json_get_word(const cJSON *object, const char *key, const char *const *words, int count, int *value,
                  struct error *error);

/* An array of exactly `count` numbers. */
int json_get_numbers(const cJSON *object, const char *key, double *values, int count, struct error *error);

/* Writers add a member to an object or, with a NULL key, an item to an array. Numbers are rounded to
 * `decimals` (at most 15), lose trailing zeros and ignore the locale; those that are not finite become 0.
 * They are stored ready to print, so the getters read them only after a json_parse. */
void json_add_number(cJSON *parent, const char *key, double value, int decimals);
void json_add_numbers(cJSON *parent, const char *key, const double *values, int count, int decimals);
void json_add_integer(cJSON *parent, const char *key, int64_t value);

/* The text is made printable, so that the result is valid JSON whatever it held. */
void json_add_text(cJSON *parent, const char *key, const char *text);

/* Prints on one line, and deletes `root`. Release with free(). NULL if memory ran out. */
char *json_finish(cJSON *root);
