#include "clients/kinectctl/calibrate/pose_text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define SEPARATORS " \t,;[]\""

enum { WITH_ANGLES = 6, MATRIX_ROWS = 12, WHOLE_MATRIX = 16, SIGHTING_NUMBERS = RIGID_NUMBERS + 3 };

/* No arm reaches so far, while in millimetres every one does. */
#define FARTHEST_M 20.0

/* Allows for a rotation that was printed with three decimals. */
#define UNIT_TOLERANCE 0.01

static const char *const form_names[FORM_COUNT] = {"xyzw", "wxyz", "rpy-deg", "rpy-rad", "ypr-deg", "rotvec"};
static const struct pose_format SAVED_FORMAT = {1, FORM_XYZW};

static bool is_word(const char *text, size_t length, const char *word)
{
    return strlen(word) == length && strncasecmp(text, word, length) == 0;
}

int pose_format_parse(const char *words, struct pose_format *format, struct error *error)
{
    *format = SAVED_FORMAT;
    for (size_t length; words && *(words += strspn(words, ", ")); words += length) {
        length = strcspn(words, ", ");
        enum rotation_form form = 0;
        while (form < FORM_COUNT && !is_word(words, length, form_names[form]))
            form++;
        if (form < FORM_COUNT)
            format->form = form;
        else if (is_word(words, length, "mm") || is_word(words, length, "m"))
            format->unit_m = length == 1 ? 1 : MILLIMETRE_M;
        else
            return FAIL(error, EINVAL,
                        "--pose-format takes m or mm, and xyzw, wxyz, rpy-deg, rpy-rad, ypr-deg or rotvec, "
                        "not '%.*s'",
                        (int)length, words);
    }
    return 0;
}

/* Returns how many there are, of which the first WHOLE_MATRIX are stored, and gives the first word that is
 * none. */
static int split_numbers(char *text, double numbers[WHOLE_MATRIX], const char **stray)
{
    int count = 0;
    *stray = NULL;
    for (char *rest, *end, *word = strtok_r(text, SEPARATORS, &rest); word;
         word = strtok_r(NULL, SEPARATORS, &rest)) {
        /* Parentheses may group numbers. Round one alone, they could mean that it is negative. */
        size_t opened = strspn(word, "(");
        double number = strtod(word + opened, &end);
        if (!opened)
            end += strspn(end, ")");
        if (!*end && strspn(word, "()") == strlen(word))
            continue;
        if (*end || !isfinite(number))
            *stray = *stray ? *stray : word;
        else if (count++ < WHOLE_MATRIX)
            numbers[count - 1] = number;
    }
    return count;
}

static int read_quaternion(const double *parts, enum rotation_form form, struct rotation *rotation,
                           struct error *error)
{
    struct vector axis = vector_of(parts + (form == FORM_WXYZ));
    double w = parts[form == FORM_WXYZ ? 0 : 3], length = hypot(vector_length(axis), w);
    if (fabs(length - 1) > UNIT_TOLERANCE)
        return FAIL(error, EINVAL, "the last four numbers are no quaternion, as their length is %.3g",
                    length);
    *rotation = rotation_of(axis.x, axis.y, axis.z, w);
    return 0;
}

/* Roll, pitch and yaw turn about the fixed x, y and z, in that order. */
static struct rotation read_angles(struct vector angles, enum rotation_form form)
{
    if (form == FORM_ROTVEC)
        return rotation_from_vector(angles);
    angles = vector_times(form == FORM_RPY_RAD ? 1 : DEGREE_RAD, angles);
    struct rotation roll =
        rotation_from_vector((struct vector){.x = form == FORM_YPR_DEG ? angles.z : angles.x});
    struct rotation yaw =
        rotation_from_vector((struct vector){.z = form == FORM_YPR_DEG ? angles.x : angles.z});
    return rotation_compose(yaw,
                            rotation_compose(rotation_from_vector((struct vector){.y = angles.y}), roll));
}

/* By rows, or by columns if the position is where the last row would be. */
static int read_matrix(const double *numbers, int count, struct rigid *pose, struct error *error)
{
    bool by_columns = count == WHOLE_MATRIX && vector_length(vector_of(numbers + MATRIX_ROWS)) > 0;
    double m[3][4];
    for (int i = 0; i < MATRIX_ROWS; i++)
        m[i / 4][i % 4] = numbers[by_columns ? i % 4 * 4 + i / 4 : i];
    /* Four times the products of the quaternion's parts. Each row is a multiple of it, and the one with the
     * largest diagonal is the most exact (Shepperd, 1978). */
    const double products[4][4] = {
        {1 + m[0][0] - m[1][1] - m[2][2], m[0][1] + m[1][0], m[0][2] + m[2][0], m[2][1] - m[1][2]},
        {m[0][1] + m[1][0], 1 - m[0][0] + m[1][1] - m[2][2], m[1][2] + m[2][1], m[0][2] - m[2][0]},
        {m[0][2] + m[2][0], m[1][2] + m[2][1], 1 - m[0][0] - m[1][1] + m[2][2], m[1][0] - m[0][1]},
        {m[2][1] - m[1][2], m[0][2] - m[2][0], m[1][0] - m[0][1], 1 + m[0][0] + m[1][1] + m[2][2]}};
    int largest = 0;
    for (int i = 1; i < 4; i++)
        largest = products[i][i] > products[largest][largest] ? i : largest;
    const double *parts = products[largest];
    *pose = (struct rigid){rotation_of(parts[0], parts[1], parts[2], parts[3]), {m[0][3], m[1][3], m[2][3]}};
    for (int row = 0; row < 3; row++) {
        struct vector axis = rotation_apply(pose->rotation, vector_of(m[row]));
        if (!(vector_length(vector_step(axis, -1, (struct vector){row == 0, row == 1, row == 2})) <=
              UNIT_TOLERANCE))
            return FAIL(error, EINVAL, "these %d numbers are no matrix of a rotation and a position", count);
    }
    return 0;
}

static int read_pose(const double *numbers, int count, const struct pose_format *format, struct rigid *pose,
                     struct error *error)
{
    bool has_angles = format->form > FORM_WXYZ;
    int result = 0;
    pose->position = vector_of(numbers);
    if (count == MATRIX_ROWS || count == WHOLE_MATRIX)
        result = read_matrix(numbers, count, pose, error);
    else if (count == RIGID_NUMBERS && !has_angles)
        result = read_quaternion(numbers + 3, format->form, &pose->rotation, error);
    else if (count == WITH_ANGLES && has_angles)
        pose->rotation = read_angles(vector_of(numbers + 3), format->form);
    else if (count == WITH_ANGLES)
        return FAIL(error, EINVAL, "six numbers need --pose-format rpy-deg, rpy-rad, ypr-deg or rotvec");
    else
        return FAIL(error, EINVAL, "a pose in %s has %d numbers, or as a matrix 12 or 16, not %d",
                    form_names[format->form], has_angles ? WITH_ANGLES : RIGID_NUMBERS, count);
    pose->position = vector_times(format->unit_m, pose->position);
    if (result == 0 && !isfinite(pose->rotation.w))
        return FAIL(error, EINVAL, "its angles are too large");
    if (result == 0 && vector_length(pose->position) > FARTHEST_M)
        return FAIL(error, EINVAL, "the position is %.4g m away; for millimetres, give --pose-format mm",
                    vector_length(pose->position));
    return result;
}

static int read_sighting(char *text, struct sample *sample, struct error *error)
{
    double numbers[WHOLE_MATRIX];
    const char *stray;
    bool is_whole = split_numbers(text, numbers, &stray) == SIGHTING_NUMBERS && !stray;
    for (int axis = 0; is_whole && axis < 3; axis++) {
        double folds = numbers[RIGID_NUMBERS + axis];
        is_whole = folds >= 0 && folds <= RIGID_MOST_FOLDS && folds == floor(folds);
        sample->symmetry[axis] = is_whole ? (int)folds : 1;
    }
    if (!is_whole)
        return FAIL(error, EINVAL,
                    "after '|' come the object's seven numbers and three of symmetry, as --save writes them");
    return read_pose(numbers, RIGID_NUMBERS, &SAVED_FORMAT, &sample->object, error);
}

int pose_text_parse(char *line, const struct pose_format *format, struct sample *sample, struct error *error)
{
    if (strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        line += strlen(BYTE_ORDER_MARK);
    line[strcspn(line, "#")] = '\0';
    line += strspn(line, " \t");
    line += strncmp(line, "p[", 2) == 0; /* URScript's */
    bool has_decimal_commas = strpbrk(line, ";\t") && strchr(line, ',') && !strchr(line, '.');
    char *sighting = line, *arm = strsep(&sighting, "|");
    double numbers[WHOLE_MATRIX] = {0};
    const char *stray;
    int count = split_numbers(arm, numbers, &stray);
    if (count == 0 && !sighting)
        return stray ? LINE_HEADING : LINE_EMPTY;
    if (stray)
        return FAIL(error, EINVAL, "'%.40s' is not a number", stray);
    if (has_decimal_commas)
        return FAIL(error, EINVAL, "write decimals with a point, not a comma");
    int result = read_pose(numbers, count, sighting ? &SAVED_FORMAT : format, &sample->arm, error);
    if (result == 0 && sighting)
        result = read_sighting(sighting, sample, error);
    return result < 0 ? result : sighting ? LINE_SAMPLE : LINE_ARM;
}

void pose_text_write(FILE *file, struct rigid pose)
{
    double numbers[RIGID_NUMBERS];
    rigid_to_numbers(pose, numbers);
    for (int i = 0; i < RIGID_NUMBERS; i++)
        fprintf(file, i ? ",%.6f" : "%.6f", numbers[i]);
}

void pose_text_write_sample(FILE *file, const struct sample *sample)
{
    pose_text_write(file, sample->arm);
    fputs(" | ", file);
    pose_text_write(file, sample->object);
    fprintf(file, " %d,%d,%d\n", sample->symmetry[0], sample->symmetry[1], sample->symmetry[2]);
}
