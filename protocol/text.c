#include "protocol/text.h"

#include <errno.h>
#include <stdint.h>
#include <string.h>

#include "protocol/detection.h"

/* The length of the character at `text`, or 0 if it is not UTF-8. The C library's decoders would depend on
 * the locale. */
static size_t decode(const char *text, size_t length, uint32_t *code)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    uint8_t lead = (uint8_t)text[0];
    *code = lead;
    if (lead < 0x80)
        return 1;
    size_t size = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
    if (lead < 0xC0 || lead > 0xF4 || size > length)
        return 0;
    *code = lead & (0x7FU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((text[i] & 0xC0) != 0x80)
            return 0;
        *code = *code << 6 | (text[i] & 0x3F);
    }
    bool surrogate = *code >= 0xD800 && *code <= 0xDFFF;
    return *code >= least[size] && *code <= 0x10FFFF && !surrogate ? size : 0;
}

/* C0 and C1 controls, and those that break a line or reorder it. */
static bool is_control(uint32_t code)
{
    return code < 0x20 || (code >= 0x7F && code < 0xA0) || (code >= 0x2028 && code <= 0x202E) ||
           (code >= 0x2066 && code <= 0x2069);
}

static size_t printable_length(const char *text, size_t length)
{
    size_t at = 0;
    while (at < length) {
        uint32_t code;
        size_t size = decode(text + at, length - at, &code);
        if (size == 0 || is_control(code))
            break;
        at += size;
    }
    return at;
}

void text_make_printable(char *text)
{
    size_t length = strlen(text);
    for (size_t at = 0; (at += printable_length(text + at, length - at)) < length; at++)
        text[at] = '?';
}

bool text_is_utf8(const char *text, size_t length)
{
    uint32_t code;
    for (size_t at = 0, size; at < length; at += size)
        if ((size = decode(text + at, length - at, &code)) == 0)
            return false;
    return true;
}

size_t text_count_characters(const char *text)
{
    size_t count = 0;
    for (; *text; text++)
        count += (*text & 0xC0) != 0x80;
    return count;
}

int text_check_name(const char *what, const char *name, struct error *error)
{
    size_t length = strlen(name);
    if (length == 0)
        return FAIL(error, EINVAL, "the %s name is empty", what);
    if (length >= KINECTD_LABEL_BYTES)
        return FAIL(error, EINVAL, "the %s name is %zu bytes long; the limit is %d", what, length,
                    KINECTD_LABEL_BYTES - 1);
    if (printable_length(name, length) < length)
        return FAIL(error, EINVAL, "the %s name holds control characters or is not UTF-8", what);
    const char *forbidden = strpbrk(name, "/\\,");
    if (forbidden)
        return FAIL(error, EINVAL, "the %s name \"%s\" may not hold '%c'", what, name, *forbidden);
    if (strchr(".- ", name[0]))
        return FAIL(error, EINVAL, "the %s name \"%s\" may not begin with '%c'", what, name, name[0]);
    if (name[length - 1] == ' ')
        return FAIL(error, EINVAL, "the %s name \"%s\" may not end with a blank", what, name);
    return 0;
}
