/* flatten_furniture MODEL >FLAT: writes a model as it lies in memory, for print_detections to read without
 * libzip. x86-64 and AArch64 lay these structs out alike. */
#include <stdio.h>
#include <stdlib.h>

#include "formats/models/furniture_file.h"
#include "vision/furniture/model.h"

int main(int argc, char **argv)
{
    struct furniture_model *model;
    struct error error = {"usage: flatten_furniture MODEL >FLAT"};
    if (argc != 2 || furniture_file_read(argv[1], &model, &error) < 0) {
        fprintf(stderr, "%s\n", error.text);
        return EXIT_FAILURE;
    }
    fwrite(model, sizeof *model, 1, stdout);
    for (int i = 0; i < model->network_count; i++)
        fwrite(model->networks[i]->weights, sizeof(float), network_offset(NETWORK_LAYERS), stdout);
    for (int index = 0; index < model->class_count; index++)
        for (int i = 0; i < model->classes[index].exemplar_count; i++) {
            const struct exemplar *exemplar = &model->classes[index].exemplars[i];
            fwrite(exemplar->blocks, sizeof(struct block), exemplar->shape.block_count, stdout);
            fwrite(exemplar->weights, PRODUCT_BLOCK_BYTES, exemplar->shape.block_count, stdout);
        }
    furniture_model_destroy(model);
    return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
