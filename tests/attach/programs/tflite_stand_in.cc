// Stands in for a TensorFlow Lite of which no package is at hand: an old one,
// whose classes are in the namespace tflite, with the C interface on top. Its
// objects hold nothing that could be read, and a run is a sleep. There is one
// input, which grows in each third run.

#include <unistd.h>

#include <memory>

// NOLINTBEGIN(readability-identifier-naming): the names are TensorFlow Lite's.
namespace tflite {

struct SignatureRunner {
  int Invoke();
};

struct Interpreter {
  ~Interpreter();
  int Invoke();
  SignatureRunner* GetSignatureRunner(const char* key);

  SignatureRunner* runner = new SignatureRunner;
};

struct InterpreterBuilder {
  int operator()(std::unique_ptr<Interpreter>* made);
  int operator()(std::unique_ptr<Interpreter>* made, int threads);

  const void* model = nullptr;
};

int runs = 0;

int SignatureRunner::Invoke() {
  ++runs;
  return usleep(3000) + 7;
}
Interpreter::~Interpreter() { delete runner; }
int Interpreter::Invoke() {
  ++runs;
  return usleep(1000);
}
SignatureRunner* Interpreter::GetSignatureRunner(const char*) { return runner; }

int InterpreterBuilder::operator()(std::unique_ptr<Interpreter>* made) {
  *made = std::make_unique<Interpreter>();
  return 0;
}
int InterpreterBuilder::operator()(std::unique_ptr<Interpreter>* made, int) {
  return (*this)(made);
}

}  // namespace tflite

using Interpreter = tflite::Interpreter;
using SignatureRunner = tflite::SignatureRunner;

extern "C" {

const char* TfLiteVersion() { return "2.9.1"; }

char* TfLiteModelCreateFromFile(const char*) { return new char; }
void TfLiteModelDelete(const char* model) { delete model; }

Interpreter* TfLiteInterpreterCreate(const char*, const void*) {
  std::unique_ptr<Interpreter> made;
  tflite::InterpreterBuilder()(&made, 1);
  return made.release();
}
void TfLiteInterpreterDelete(Interpreter* interpreter) { delete interpreter; }
int TfLiteInterpreterInvoke(Interpreter* interpreter) {
  return interpreter->Invoke();
}

SignatureRunner** TfLiteInterpreterGetSignatureRunner(Interpreter* interpreter,
                                                      const char* key) {
  return new SignatureRunner*(interpreter->GetSignatureRunner(key));
}
void TfLiteSignatureRunnerDelete(SignatureRunner** runner) { delete runner; }
int TfLiteSignatureRunnerInvoke(SignatureRunner** runner) {
  return (*runner)->Invoke();
}

int TfLiteInterpreterGetInputTensorCount(const void*) { return 1; }
int* TfLiteInterpreterGetInputTensor(const void*, int) { return &tflite::runs; }
size_t TfLiteSignatureRunnerGetInputCount(const void*) { return 1; }
const char* TfLiteSignatureRunnerGetInputName(const void*, int) { return "x"; }
int* TfLiteSignatureRunnerGetInputTensor(void*, const char* name) {
  return name[0] == 'x' ? &tflite::runs : nullptr;
}
int TfLiteTensorNumDims(const int*) { return 2; }
int TfLiteTensorDim(const int* runs, int dimension) {
  return dimension == 0 ? *runs / 3 + 1 : 8;
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)
