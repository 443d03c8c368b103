#include "clients/kinectctl/terminal.h"

#include <signal.h>
#include <stdio.h>

#include "protocol/text.h"

static volatile sig_atomic_t interrupted;

const char *shown_item(const cJSON *item)
{
    char *text = cJSON_GetStringValue(item);
    if (text)
        text_make_printable(text);
    return text ? text : "";
}

const char *shown_text(const cJSON *object, const char *key)
{
    return shown_item(json_member(object, key));
}

double shown_number(const cJSON *object, const char *key)
{
    const cJSON *member = json_member(object, key);
    return cJSON_IsNumber(member) ? member->valuedouble : 0;
}

void print_column(const char *text, int width)
{
    char shown[ERROR_TEXT_BYTES];
    snprintf(shown, sizeof shown, "%s", text);
    text_make_printable(shown);
    int blanks = width - (int)text_count_characters(shown);
    printf("%s%*s", shown, blanks > 0 ? blanks : 1, "");
}

static void note_interrupt(int number)
{
    (void)number;
    interrupted = true;
}

void catch_interrupts(void)
{
    struct sigaction action = {.sa_handler = note_interrupt};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

bool was_interrupted(void)
{
    return interrupted;
}
