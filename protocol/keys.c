#include "protocol/keys.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zmq.h>

#define BLANKS " \t\r\n"
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

enum { KEY_CHARACTERS = KEY_TEXT_BYTES - 1, LINE_BYTES = 1024, MAX_FILE_BYTES = 1 << 20 };

struct key_file {
    struct key_list *public_keys;
    bool has_secret;
    uint8_t secret_key[KEY_BYTES];
    mode_t mode;
};

static int write_certificate(const char *path, const char *public_text, const char *secret_text,
                             struct error *error)
{
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, secret_text ? 0600 : 0644);
    if (file < 0)
        return FAIL(error, errno == EEXIST ? EEXIST : EIO, "cannot create %s: %m", path);
    bool written =
        dprintf(file, "# ZeroMQ CURVE certificate\ncurve\n    public-key = \"%s\"\n", public_text) > 0 &&
        (!secret_text || dprintf(file, "    secret-key = \"%s\"\n", secret_text) > 0) && fsync(file) == 0;
    int result = written ? 0 : FAIL(error, EIO, "cannot write %s: %m", path);
    close(file);
    if (!written)
        unlink(path);
    return result;
}

int keys_generate(const char *stem, char public_text[KEY_TEXT_BYTES], struct error *error)
{
    char secret_text[KEY_TEXT_BYTES], public_path[PATH_MAX], secret_path[PATH_MAX];
    if (snprintf(secret_path, PATH_MAX, "%s.key_secret", stem) >= PATH_MAX ||
        snprintf(public_path, PATH_MAX, "%s.key", stem) >= PATH_MAX)
        return FAIL(error, ENAMETOOLONG, "the name of the key is too long");
    if (zmq_curve_keypair(public_text, secret_text) < 0)
        return FAIL(error, ENOTSUP, "this ZeroMQ was built without CURVE");
    int result = write_certificate(secret_path, public_text, secret_text, error);
    if (result == 0 && (result = write_certificate(public_path, public_text, NULL, error)) < 0)
        unlink(secret_path);
    return result;
}

/* A key, perhaps in quotes, then nothing but a comment. */
static bool decode_key(const char *text, uint8_t key[KEY_BYTES])
{
    char word[KEY_TEXT_BYTES] = {0};
    text += strspn(text, BLANKS "\"'");
    if (strcspn(text, BLANKS "\"'") != KEY_CHARACTERS)
        return false;
    memcpy(word, text, KEY_CHARACTERS);
    text += KEY_CHARACTERS;
    text += strspn(text, BLANKS "\"'");
    return (text[0] == '\0' || text[0] == '#') && zmq_z85_decode(key, word);
}

/* What follows "NAME =", or NULL if the line is something else. */
static const char *value_of(const char *line, const char *name)
{
    if (strncasecmp(line, name, strlen(name)) != 0)
        return NULL;
    line += strlen(name);
    line += strspn(line, BLANKS);
    return line[0] == '=' ? line + 1 : NULL;
}

static bool is_word(const char *line, const char *word)
{
    size_t length = strlen(word);
    return strncasecmp(line, word, length) == 0 && line[length + strspn(line + length, BLANKS)] == '\0';
}

static int read_line(const char *line, struct key_file *keys, struct error *error)
{
    if (strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        line += strlen(BYTE_ORDER_MARK);
    line += strspn(line, BLANKS);
    /* No key begins with '#': in Z85 it would overflow. */
    if (line[0] == '\0' || line[0] == '#' || is_word(line, "curve") || is_word(line, "metadata"))
        return 0;
    const char *secret_text = value_of(line, "secret-key"), *public_text = value_of(line, "public-key");
    struct key_list *list = keys->public_keys;
    if (list->count == KEYS_MAX_LISTED)
        return FAIL(error, EINVAL, "more than %d keys", KEYS_MAX_LISTED);
    keys->has_secret |= secret_text != NULL;
    bool decoded = secret_text ? decode_key(secret_text, keys->secret_key)
                               : decode_key(public_text ? public_text : line, list->keys[list->count++]);
    return decoded ? 0 : FAIL(error, EINVAL, "not a key of %d Z85 characters", KEY_CHARACTERS);
}

static int read_file(const char *path, struct key_file *keys, struct error *error)
{
    struct stat facts;
    if (stat(path, &facts) == 0 && (!S_ISREG(facts.st_mode) || facts.st_size > MAX_FILE_BYTES))
        return FAIL(error, EINVAL, "%s is not a key file", path);
    FILE *file = fopen(path, "re");
    if (!file)
        return FAIL(error, EINVAL, "cannot read the key file %s: %m", path);
    keys->mode = facts.st_mode;
    keys->public_keys->count = 0;
    char line[LINE_BYTES];
    int result = 0;
    for (int number = 1; result == 0 && fgets(line, sizeof line, file); number++)
        if ((result = read_line(line, keys, error)) < 0)
            error_prefix(error, "%s, line %d", path, number);
    fclose(file);
    if (result == 0 && keys->public_keys->count == 0)
        return FAIL(error, EINVAL, "%s holds no key; `kinectctl keygen` makes one", path);
    return result;
}

static int read_single(const char *path, struct key_file *keys, uint8_t key[KEY_BYTES], struct error *error)
{
    struct key_list list;
    keys->public_keys = &list;
    int result = read_file(path, keys, error);
    keys->public_keys = NULL;
    if (result < 0)
        return result;
    if (list.count > 1)
        return FAIL(error, EINVAL, "%s holds %d public keys, where one was expected", path, list.count);
    memcpy(key, list.keys[0], KEY_BYTES);
    return 0;
}

int keys_load_pair(const char *path, struct key_pair *pair, struct error *error)
{
    struct key_file keys = {0};
    if (read_single(path, &keys, pair->public_key, error) < 0)
        return -EINVAL;
    if (!keys.has_secret)
        return FAIL(error, EINVAL, "%s holds no secret key; give the file that ends in .key_secret", path);
    if (keys.mode & S_IROTH)
        return FAIL(error, EINVAL, "every user may read the secret key in %s; run chmod 600 on it", path);
    char secret_text[KEY_TEXT_BYTES], public_text[KEY_TEXT_BYTES], derived_text[KEY_TEXT_BYTES];
    zmq_z85_encode(secret_text, keys.secret_key, KEY_BYTES);
    zmq_z85_encode(public_text, pair->public_key, KEY_BYTES);
    if (zmq_curve_public(derived_text, secret_text) < 0 || strcmp(derived_text, public_text) != 0)
        return FAIL(error, EINVAL, "the two keys in %s are not a pair", path);
    memcpy(pair->secret_key, keys.secret_key, KEY_BYTES);
    return 0;
}

int keys_load_public(const char *key_or_path, uint8_t key[KEY_BYTES], struct error *error)
{
    /* Z85 has '/' and '.', so a path of 40 characters may look like a key. */
    if (access(key_or_path, F_OK) != 0 && decode_key(key_or_path, key))
        return 0;
    return read_single(key_or_path, &(struct key_file){0}, key, error);
}

int keys_load_list(const char *path, struct key_list *list, struct error *error)
{
    return read_file(path, &(struct key_file){.public_keys = list}, error);
}

bool keys_list_holds(const struct key_list *list, const void *key, size_t length)
{
    for (int i = 0; length == KEY_BYTES && i < list->count; i++)
        if (memcmp(list->keys[i], key, KEY_BYTES) == 0)
            return true;
    return false;
}
