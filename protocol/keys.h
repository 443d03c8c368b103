/* CURVE keys, in ZeroMQ's usual certificate files: NAME.key holds the public key, NAME.key_secret both. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "protocol/error.h"

enum { KEY_BYTES = 32, KEY_TEXT_BYTES = 41, KEYS_MAX_LISTED = 1024 };

struct key_pair {
    uint8_t public_key[KEY_BYTES], secret_key[KEY_BYTES];
};

struct key_list {
    int count;
    uint8_t keys[KEYS_MAX_LISTED][KEY_BYTES];
};

/* Writes STEM.key and, readable by its owner alone, STEM.key_secret. Overwrites nothing. */
int keys_generate(const char *stem, char public_text[KEY_TEXT_BYTES], struct error *error);

/* Refuses a file that every user may read. */
int keys_load_pair(const char *path, struct key_pair *pair, struct error *error);

/* From the key's 40 characters, or from a file that holds one public key. */
int keys_load_public(const char *key_or_path, uint8_t key[KEY_BYTES], struct error *error);

/* From a file of public keys: one a line, or .key files joined together. Refuses one with none. */
int keys_load_list(const char *path, struct key_list *list, struct error *error);

bool keys_list_holds(const struct key_list *list, const void *key, size_t length);
