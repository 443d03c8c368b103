#include "protocol/label.h"

#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "protocol/text.h"

int label_from_text(const char *text, char label[KINECTD_LABEL_BYTES], struct error *error)
{
    char *composed = (char *)utf8proc_NFC((const utf8proc_uint8_t *)text); /* NULL unless it is UTF-8 */
    /* A few scripts grow when composed, and a label that fitted as it was typed stays valid. */
    const char *spelling = composed && strlen(composed) < KINECTD_LABEL_BYTES ? composed : text;
    int status = text_check_name("model", spelling, error);
    if (status == 0)
        memmove(label, spelling, strlen(spelling) + 1);
    free(composed);
    return status;
}
