#include <stdio.h>

#include "clients/kinectctl/commands.h"
#include "protocol/keys.h"

#define DEFAULT_STEM "kinectd"

int run_keygen(const struct call *call, struct error *error)
{
    const char *stem = call->operands[0] ? call->operands[0] : DEFAULT_STEM;
    char public_text[KEY_TEXT_BYTES];
    int result = keys_generate(stem, public_text, error);
    if (result < 0)
        return result;
    fprintf(stderr, "Wrote %s.key, to hand out, and %s.key_secret, to keep.\n", stem, stem);
    puts(public_text);
    return 0;
}
