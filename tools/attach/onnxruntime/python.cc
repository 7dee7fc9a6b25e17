// What ringtrace/_onnxruntime.py calls through ctypes. The Python module has
// the runtime linked in, out of reach of a preload. See model.h for the rules.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "tools/attach/host.h"
#include "tools/attach/onnxruntime/model.h"
#include "tools/attach/packed_shapes.h"

namespace ringtrace::attach::onnx {

static_assert(sizeof(Call) <= 64, "Python gives a call this much room");

#pragma GCC visibility push(default)
extern "C" {

int ringtrace_attach_onnx_wants_ops(const char* release) {
  bool wants = false;
  Guarded([&] { wants = WantsOps(release); });
  return wants ? 1 : 0;
}

// Null if there is no place for one.
ProfileFile* ringtrace_attach_onnx_file_create() {
  std::unique_ptr<ProfileFile> file;
  Guarded([&file] { file = std::make_unique<ProfileFile>(); });
  return file != nullptr && file->prefix() != nullptr ? file.release()
                                                      : nullptr;
}

const char* ringtrace_attach_onnx_file_prefix(const ProfileFile* file) {
  return file->prefix();
}

void ringtrace_attach_onnx_file_destroy(ProfileFile* file) { delete file; }

const char* ringtrace_attach_onnx_sweeper(size_t* size) {
  *size = Model::kSweeper.size();
  return Model::kSweeper.data();
}

// Takes `file`, the session's profile, which may be null.
Model* ringtrace_attach_onnx_create(const char* name, ProfileFile* file,
                                    uint64_t start_ns) {
  std::unique_ptr<ProfileFile> owned(file);
  Model* model = nullptr;
  if (!Guarded([&] { model = new Model(name); })) return nullptr;
  if (owned != nullptr) model->OpenWindow(std::move(owned), start_ns);
  return model;
}

void ringtrace_attach_onnx_destroy(Model* model) { delete model; }

void ringtrace_attach_onnx_begin(Model* model, Call* call, int kind,
                                 const char* inputs) {
  model->Begin(*call, static_cast<Model::Kind>(kind), UnpackShapes(inputs));
}

int ringtrace_attach_onnx_end(Model* model, const Call* call, int succeeded) {
  return static_cast<int>(model->End(*call, succeeded != 0));
}

int ringtrace_attach_onnx_seal_window(Model* model) {
  return model->SealWindow() ? 1 : 0;
}

void ringtrace_attach_onnx_reserve_profile(Model* model) {
  model->ReserveProfile();
}

void ringtrace_attach_onnx_report_window(Model* model) {
  model->ReportWindow();
}

}  // extern "C"
#pragma GCC visibility pop

}  // namespace ringtrace::attach::onnx
