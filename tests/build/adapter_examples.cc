// The examples of docs/adapters.md, as in doc_examples.cc.

// First, so that it is seen to compile alone.
#include <ringtrace/adapters/ggml.h>
// Then the rest.
#include <llama.h>
#include <ringtrace/adapters/tflite.h>

#include "tools/tflite_demo/model.h"

void TfLite(ringtrace::tflite_demo::Model* interpreter) {
#include "adapters_1.inc"
}

void Llama(llama_model* model, llama_batch prompt, llama_batch token) {
#include "adapters_2.inc"
}
