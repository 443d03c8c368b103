#include "protocol/json.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "protocol/text.h"

enum { NUMBER_TEXT_BYTES = 24, KEYS_ON_STACK = 32 };

static int compare_keys(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static int check_keys_differ(const cJSON *object, struct error *error)
{
    size_t count = (size_t)cJSON_GetArraySize(object), filled = 0;
    const char *few[KEYS_ON_STACK], **keys = count <= KEYS_ON_STACK ? few : calloc(count, sizeof *keys);
    if (!keys)
        return FAIL(error, ENOMEM, "out of memory");
    for (const cJSON *member = object->child; member; member = member->next)
        keys[filled++] = member->string;
    qsort(keys, filled, sizeof *keys, compare_keys);
    int result = 0;
    for (size_t i = 1; i < filled && result == 0; i++)
        if (strcmp(keys[i - 1], keys[i]) == 0)
            result = FAIL(error, EINVAL, "the key \"%.64s\" appears twice", keys[i]);
    if (keys != few)
        free(keys);
    return result;
}

static int refuse_nesting(struct error *error)
{
    return FAIL(error, EINVAL, "JSON is nested more than %d deep", JSON_MAX_DEPTH);
}

static int check_tree(const cJSON *item, int depth, struct error *error)
{
    if (cJSON_IsNumber(item) && !isfinite(item->valuedouble))
        return FAIL(error, EINVAL, "a number is too large");
    if (!item->child)
        return 0;
    if (depth == JSON_MAX_DEPTH)
        return refuse_nesting(error);
    int result = cJSON_IsObject(item) ? check_keys_differ(item, error) : 0;
    for (const cJSON *child = item->child; child && result == 0; child = child->next)
        result = check_tree(child, depth + 1, error);
    return result;
}

/* cJSON would silently cut a string short at \u0000, or at a \u without four hex digits. */
static bool cuts_a_string(const char *text)
{
    for (; (text = strchr(text, '\\')) && text[1]; text += 2)
        if (text[1] == 'u' && (strspn(text + 2, "0123456789abcdefABCDEF") < 4 || strspn(text + 2, "0") >= 4))
            return true;
    return false;
}

static int parse_terminated(const char *text, size_t length, cJSON **root, struct error *error)
{
    if (text[strspn(text, " \t\r\n")] == '\0')
        return FAIL(error, EINVAL, "empty, where JSON was expected");
    if (cuts_a_string(text))
        return FAIL(error, EINVAL, "not valid JSON: a \\u escape is malformed or is a NUL");
    const char *end = text;
    *root = cJSON_ParseWithLengthOpts(text, length + 1, &end, true);
    if (*root)
        return check_tree(*root, 0, error);
    ptrdiff_t line = 1, depth = 0;
    for (const char *at = text; at < end; at++) {
        line += *at == '\n';
        depth += (*at == '[' || *at == '{') - (*at == ']' || *at == '}');
    }
    if (depth >= CJSON_NESTING_LIMIT)
        return refuse_nesting(error);
    if (*end == '\0')
        return FAIL(error, EINVAL, "not valid JSON: it ends too soon, in line %td", line);
    return FAIL(error, EINVAL, "not valid JSON in line %td, at byte %td", line, end - text + 1);
}

int json_parse(const void *bytes, size_t length, cJSON **root, struct error *error)
{
    *root = NULL;
    bytes = length > 0 ? bytes : "";
    if (memchr(bytes, '\0', length) || !text_is_utf8(bytes, length))
        return FAIL(error, EINVAL, "not valid JSON: it is not UTF-8 text");
    char *text = strndup(bytes, length);
    int result = text ? parse_terminated(text, length, root, error) : FAIL(error, ENOMEM, "out of memory");
    free(text);
    if (result < 0) {
        cJSON_Delete(*root);
        *root = NULL;
    }
    return result;
}

const cJSON *json_member(const cJSON *object, const char *key)
{
    const cJSON *member = cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, key) : NULL;
    return cJSON_IsNull(member) ? NULL : member;
}

static int get_typed(const cJSON *object, const char *key, int types, const char *expected,
                     const cJSON **value, struct error *error)
{
    const cJSON *member = json_member(object, key);
    if (!member)
        return FAIL(error, EINVAL, "\"%s\" is missing", key);
    if (!(member->type & types))
        return FAIL(error, EINVAL, "\"%s\" must be %s", key, expected);
    *value = member;
    return 0;
}

int json_get_bool(const cJSON *object, const char *key, bool *value, struct error *error)
{
    const cJSON *member;
    if (get_typed(object, key, cJSON_True | cJSON_False, "true or false", &member, error) < 0)
        return -EINVAL;
    *value = cJSON_IsTrue(member);
    return 0;
}

int json_get_number(const cJSON *object, const char *key, double least, double most, double *value,
                    struct error *error)
{
    const cJSON *member;
    if (get_typed(object, key, cJSON_Number, "a number", &member, error) < 0)
        return -EINVAL;
    if (!(member->valuedouble >= least && member->valuedouble <= most))
        return FAIL(error, EINVAL, "\"%s\" is %.16g; it must be from %.16g to %.16g", key,
                    member->valuedouble, least, most);
    *value = member->valuedouble;
    return 0;
}

int json_get_int64(const cJSON *object, const char *key, int64_t least, int64_t most, int64_t *value,
                   struct error *error)
{
    double number;
    if (json_get_number(object, key, fmax((double)least, -JSON_MAX_INTEGER),
                        fmin((double)most, JSON_MAX_INTEGER), &number, error) < 0)
        return -EINVAL;
    if (number != floor(number))
        return FAIL(error, EINVAL, "\"%s\" is %g; it must be a whole number", key, number);
    *value = (int64_t)number;
    return 0;
}

int json_get_int(const cJSON *object, const char *key, int least, int most, int *value, struct error *error)
{
    int64_t wide;
    if (json_get_int64(object, key, least, most, &wide, error) < 0)
        return -EINVAL;
    *value = (int)wide;
    return 0;
}

int json_get_string(const cJSON *object, const char *key, const char **value, struct error *error)
{
    const cJSON *member;
    if (get_typed(object, key, cJSON_String, "a string", &member, error) < 0)
        return -EINVAL;
    *value = member->valuestring;
    return 0;
}

int json_get_array(const cJSON *object, const char *key, const cJSON **value, struct error *error)
{
    return get_typed(object, key, cJSON_Array, "an array", value, error);
}

int json_get_object(const cJSON *object, const char *key, const cJSON **value, struct error *error)
{
    return get_typed(object, key, cJSON_Object, "an object", value, error);
}

int json_get_text(const cJSON *object, const char *key, char *value, size_t size, struct error *error)
{
    const char *text;
    if (json_get_string(object, key, &text, error) < 0)
        return -EINVAL;
    size_t length = strlen(text);
    if (length >= size)
        return FAIL(error, EINVAL, "\"%s\" is %zu bytes long; the limit is %zu", key, length, size - 1);
    memcpy(value, text, length + 1);
    return 0;
}

int json_get_word(const cJSON *object, const char *key, const char *const *words, int count, int *value,
                  struct error *error)
{
    const char *text;
    if (json_get_string(object, key, &text, error) < 0)
        return -EINVAL;
    for (int i = 0; i < count; i++)
        if (strcmp(text, words[i]) == 0) {
            *value = i;
            return 0;
        }
    error_write(error, "\"%s\" is \"%.64s\"; it must be one of", key, text);
    for (int i = 0; i < count; i++)
        error_write(error, "%s%s %s", error->text, i > 0 ? "," : "", words[i]);
    return -EINVAL;
}

int json_get_numbers(const cJSON *object, const char *key, double *values, int count, struct error *error)
{
    const cJSON *array;
    if (json_get_array(object, key, &array, error) < 0)
        return -EINVAL;
    const cJSON *item = array->child;
    int numbers = 0;
    for (; cJSON_IsNumber(item); item = item->next)
        numbers++;
    if (item || numbers != count)
        return FAIL(error, EINVAL, "\"%s\" must be an array of %d numbers", key, count);
    item = array->child;
    for (int i = 0; i < count; i++, item = item->next)
        values[i] = item->valuedouble;
    return 0;
}

static void add_item(cJSON *parent, const char *key, cJSON *item)
{
    if (!(key ? cJSON_AddItemToObject(parent, key, item) : cJSON_AddItemToArray(parent, item)))
        cJSON_Delete(item);
}

/* scaled / 10^decimals. cJSON prints each double twice and scans it once, which costs ten times as much. */
static cJSON *create_decimal(int64_t scaled, int decimals)
{
    char text[NUMBER_TEXT_BYTES], *at = text + sizeof text;
    uint64_t digits = scaled < 0 ? -(uint64_t)scaled : (uint64_t)scaled;
    for (; decimals > 0 && digits % 10 == 0; decimals--)
        digits /= 10;
    *--at = '\0';
    for (int place = 0; digits > 0 || place <= decimals; place++, digits /= 10) {
        if (place == decimals && decimals > 0)
            *--at = '.';
        *--at = (char)('0' + digits % 10);
    }
    if (scaled < 0)
        *--at = '-';
    return cJSON_CreateRaw(at);
}

void json_add_number(cJSON *parent, const char *key, double value, int decimals)
{
    double scaled = isfinite(value) ? round(value * exp10(decimals)) : 0;
    bool fits = fabs(scaled) <= JSON_MAX_INTEGER;
    add_item(parent, key, fits ? create_decimal((int64_t)scaled, decimals) : cJSON_CreateNumber(value));
}

void json_add_numbers(cJSON *parent, const char *key, const double *values, int count, int decimals)
{
    cJSON *array = cJSON_CreateArray();
    for (int i = 0; i < count; i++)
        json_add_number(array, NULL, values[i], decimals);
    add_item(parent, key, array);
}

void json_add_integer(cJSON *parent, const char *key, int64_t value)
{
    add_item(parent, key, create_decimal(value, 0));
}

void json_add_text(cJSON *parent, const char *key, const char *text)
{
    cJSON *item = cJSON_CreateString(text);
    if (item)
        text_make_printable(item->valuestring);
    add_item(parent, key, item);
}

char *json_finish(cJSON *root)
{
    char *text = cJSON_PrintUnformatted(root);
    cJSON_Delete(root);
    return text;
}
