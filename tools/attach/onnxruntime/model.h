// One session of ONNX Runtime, whether C or Python calls it. Every run is
// timed. Ops come from the runtime's own profiler, in one of two ways:
//
// - A profile of one run, in the runs that a Pacer picks.
// - The profile of the session, which is on from its creation and cannot be
//   restarted. It is ended after the first runs, the window, and those runs are
//   reported then.

#ifndef RINGTRACE_TOOLS_ATTACH_ONNXRUNTIME_MODEL_H_
#define RINGTRACE_TOOLS_ATTACH_ONNXRUNTIME_MODEL_H_

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "ringtrace/handles.h"
#include "ringtrace/internal/shape_classes.h"
#include "ringtrace/spans.h"
#include "tools/attach/onnxruntime/graph.h"
#include "tools/attach/onnxruntime/profile.h"
#include "tools/attach/pacer.h"

namespace ringtrace::attach::onnx {

// N of the release "1.N.x", or 0.
int MinorOf(std::string_view release);

// Whether to ask this release for ops. The user gets a note if it is unknown.
bool WantsOps(std::string_view release);

// The runs at one class of shapes.
struct Runs {
  Graph graph;
  Pacer::Class pace = {};
};

// One call of the runtime, from Model::Begin to Model::End.
struct Call {
  Token token;
  Runs* runs = nullptr;        // Null if it is not to be recorded.
  int64_t paced_since_ns = 0;  // Not 0 if it holds the Pacer.
  int64_t begin_ns = 0;
  int64_t switches = 0;
  Detail detail = Detail::kNone;
  bool is_live = false;  // Otherwise it is reported when it is over.
  bool in_window = false;
};

// Thread-safe.
class Model {
 public:
  enum class Kind : uint8_t { kSync, kAsync };

  // What the caller of End has to do next.
  enum class Chore : uint8_t {
    kNone,
    kEndProfile,  // ReserveProfile, end the session's profile, ReportWindow.
    kSweep,       // Run kSweeper.
  };

  // Once a thread pool has been profiled, it logs each parallel loop for good,
  // in a list of the calling thread. Only a profiled node on that thread, in
  // any session with a pool, empties the list. This model has one node, no
  // input and the output "y".
  static const std::string_view kSweeper;

  explicit Model(const std::string& name)
      : session_(name), main_(session_.AddSubgraph("main")) {}

  // Call one of these before the first run, or neither for no ops. `start_ns`
  // is when the runtime says that its profiler started.
  void ProfileSomeRuns() { paced_ = true; }
  void OpenWindow(std::unique_ptr<ProfileFile> file, uint64_t start_ns);
  bool had_window() const { return had_window_; }

  // If it returns a prefix, turn on the profile of this run with that, and then
  // call Profiling, or Declined if that failed.
  const char* Begin(Call& call, Kind kind,
                    const internal::InputShapes& inputs) noexcept;
  static void Profiling(Call& call) noexcept;
  void Declined(Call& call) noexcept;

  // On the thread that ran it. `call` may be all zeros, if it never began.
  Chore End(const Call& call, bool succeeded) noexcept;

  // Ends the window early. If it returns true, do as for Chore::kEndProfile.
  bool SealWindow() noexcept;
  void ReserveProfile() noexcept;
  void ReportWindow() noexcept;

 private:
  enum class Window : uint8_t { kClosed, kOpen, kFull, kSealed };

  struct HeldRun {
    Graph* graph;
    int64_t tid;
    int64_t begin_ns;
    int64_t end_ns;
    int64_t zero_ns;  // When the profiler started, by the clocks at that time.
    bool succeeded;
  };

  Runs* RunsAt(const internal::InputShapes& inputs) noexcept;
  static void BeginUndetailed(Call& call, Kind kind);
  void ReportProfiled(const Call& call, bool succeeded);

  bool EnterWindow();
  bool LeaveWindow(const Call& call, bool succeeded);
  void ForgetParentsRuns();
  static void ReportHeld(const std::vector<HeldRun>& held,
                         const std::vector<Event>& events);

  const Session session_;
  const Subgraph main_;
  internal::ByShape<Runs> classes_;  // Added to under TheLock.
  const Pace pace_ = PaceAskedFor();
  std::unique_ptr<ProfileFile> file_;
  std::atomic<bool> has_pool_ = false;

  // One call at a time holds the Pacer and what follows it. The others go
  // without ops.
  bool paced_ = false;
  std::atomic<bool> pacer_is_held_ = false;
  Pacer pacer_{pace_};
  int runs_to_skip_ = 0;
  int64_t lead_ns_ = 0;
  int64_t least_slack_ns_ = 0;

  // Changed only under TheLock.
  bool had_window_ = false;
  std::atomic<Window> window_ = Window::kClosed;
  int64_t start_ns_ = 0;
  bool is_reporting_ = false;
  int pid_ = 0;
  int running_ = 0;
  int runs_ = 0;
  int64_t first_ns_ = 0;
  int64_t sealed_ns_ = 0;
  int64_t busy_ns_ = 0;
  int64_t longest_ns_ = 0;
  std::vector<HeldRun> held_;
};

}  // namespace ringtrace::attach::onnx

#endif  // RINGTRACE_TOOLS_ATTACH_ONNXRUNTIME_MODEL_H_
