// What happens to the files: refreshes, and all that can go wrong.

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <thread>

#include "absl/strings/str_cat.h"
#include "tests/writers/file/files_fixture.h"
#include "writers/file/output_file.h"
#include "writers/formats.h"

namespace ringtrace::internal {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

// The flusher blocks the signal; here it is ignored for a while.
class IgnoredSignal {
 public:
  explicit IgnoredSignal(int number)
      : number_(number), before_(signal(number, SIG_IGN)) {}
  ~IgnoredSignal() { signal(number_, before_); }

 private:
  int number_;
  void (*before_)(int);
};

class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t bytes) {
    getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit limit = {bytes, before_.rlim_max};
    EXPECT_EQ(setrlimit(RLIMIT_FSIZE, &limit), 0);
  }
  ~FileSizeLimit() { setrlimit(RLIMIT_FSIZE, &before_); }

 private:
  IgnoredSignal ignored_{SIGXFSZ};
  rlimit before_ = {};
};

// Another process, with a lock on `path` if it could get one.
class OtherWriter {
 public:
  explicit OtherWriter(const std::string& path) {
    int answer[2];
    EXPECT_EQ(pipe(answer), 0);
    pid_ = fork();
    if (pid_ == 0) {
      locked_ = lockf(open(path.c_str(), O_WRONLY), F_TLOCK, 0) == 0;
      if (write(answer[1], &locked_, 1) == 1) sleep(60);
      _exit(0);
    }
    close(answer[1]);
    EXPECT_EQ(read(answer[0], &locked_, 1), 1);
    close(answer[0]);
  }
  ~OtherWriter() {
    if (pid_ > 0 && kill(pid_, SIGKILL) == 0) waitpid(pid_, nullptr, 0);
  }
  bool locked() const { return locked_; }

 private:
  pid_t pid_;
  bool locked_ = false;
};

TEST_F(Files, TheConstructorEmptiesTheChosenFilesAndWritesNothing) {
  EXPECT_THAT(FormatNames(),
              ::testing::IsSupersetOf({"chrome", "markdown", "snpe"}));
  config_.formats = {"chrome", "snpe", "chrome"};
  test::WriteFile(ChromePath(), "an older trace");
  EXPECT_FALSE(Out().empty());
  EXPECT_THAT(dir_.List(), ElementsAre("p.chrome.json", "p.snpe.json"));
  EXPECT_EQ(fs::file_size(ChromePath()), 0U);
  EXPECT_EQ(OurDescriptors().size(), 2U);
  Finish();
  EXPECT_EQ(OurDescriptors().size(), 0U);
}

TEST_F(Files, ATraceWithoutAProcessOrAnEventIsWhole) {
  Trace nothing;
  Outputs(config_, dir_.Path("p"), nothing, problems_)
      .OnCheckpoint(Checkpoint::kFinal);
  EXPECT_TRUE(Chrome()["otherData"]["complete"].boolean);
  EXPECT_TRUE(Snpe()["Execution_Data"].Has("memory"));
  EXPECT_THAT(Report().prose, HasSubstr("No run, op or scope"));
}

TEST_F(Files, TheTimelineIsWholeAfterEveryWrite) {
  AddLongSpans(400);
  EXPECT_GT(Spans().size(), 200U);
  EXPECT_FALSE(Chrome()["otherData"]["complete"].boolean);
  Tick();
  EXPECT_EQ(Spans().size(), 400U);
}

TEST_F(Files, AMissingFolderIsOneLine) {
  ::testing::internal::CaptureStderr();
  Outputs outputs(config_, dir_.Path("no/p"), trace, problems_);
  outputs.OnSpan(ScopeSpan("a", 0, 1));
  outputs.OnCheckpoint(Checkpoint::kFinal);
  EXPECT_TRUE(outputs.empty());
  EXPECT_EQ(::testing::internal::GetCapturedStderr(),
            absl::StrCat("ringtrace: cannot write ", dir_.Path("no/p"),
                         ".chrome.json, ", dir_.Path("no/p"), ".table.md, ",
                         dir_.Path("no/p"),
                         ".snpe.json: No such file or directory\n"));
}

TEST_F(Files, OneBadOutputLeavesTheOthersWorking) {
  fs::create_directory(dir_.Path("p.snpe.json"));
  fs::create_symlink("/dev/full", ChromePath());
  AddLongSpans(600);
  Finish();
  EXPECT_EQ(problems_.Message(),
            Failure("p.snpe.json", "Is a directory; ") +
                Failure("p.chrome.json", "No space left on device"));
  EXPECT_THAT(Report().Table("Scopes").Column("count"), ElementsAre("600"));
}

TEST_F(Files, AtASizeLimitEachFileKeepsItsLastWholeState) {
  config_.formats = {"chrome", "markdown"};
  Add(ScopeSpan("early", 0, 1));
  Refresh();
  const std::string report = RawReport();
  {
    const FileSizeLimit limit(report.size() + 100);
    ::testing::internal::CaptureStderr();
    AddLongSpans(10);
    Refresh();
    Finish();
    ::testing::internal::GetCapturedStderr();
  }
  EXPECT_EQ(problems_.Message(), Failure("p.chrome.json", "File too large; ") +
                                     Failure("p.table.md", "File too large"));
  EXPECT_THAT(SpanNames(), ElementsAre("early"));
  EXPECT_FALSE(Chrome()["otherData"]["complete"].boolean);
  EXPECT_EQ(RawReport(), report);
  EXPECT_THAT(dir_.List(), ElementsAre("p.chrome.json", "p.table.md"));
}

TEST_F(Files, ASecondProcessIsToldAndTouchesNothing) {
  test::WriteFile(dir_.Path("p.table.md"), "theirs");
  test::WriteFile(dir_.Path("p.snpe.json"), "theirs too");
  const OtherWriter other(dir_.Path("p.snpe.json"));
  ASSERT_TRUE(other.locked());
  EXPECT_TRUE(Out().empty());
  Finish();
  EXPECT_THAT(problems_.Message(),
              HasSubstr(Failure("p.snpe.json",
                                "another process is writing it (put %p")));
  EXPECT_THAT(dir_.List(), ElementsAre("p.snpe.json", "p.table.md"));
  EXPECT_EQ(RawReport(), "theirs");
}

TEST_F(Files, ARefreshRenamesAndKeepsTheLinkTheModeAndTheLock) {
  config_.formats = {"markdown"};
  const std::string real = dir_.Path("real.md");
  test::WriteFile(real, "");
  chmod(real.c_str(), 0640);
  fs::create_symlink("real.md", dir_.Path("p.table.md"));
  Tick();
  Tick();
  const GuardedFd reader = GuardedFd::Open(real, O_RDONLY);
  Add(ScopeSpan("late", 0, 1));
  Tick();
  EXPECT_TRUE(reader.IsAt(real));
  Refresh();
  EXPECT_FALSE(reader.IsAt(real));
  EXPECT_FALSE(OtherWriter(real).locked());
  EXPECT_TRUE(fs::is_symlink(dir_.Path("p.table.md")));
  EXPECT_EQ(fs::status(real).permissions(), static_cast<fs::perms>(0640));
  EXPECT_EQ(Report().Table("Scopes").Cell("late", "count"), "1");
  EXPECT_THAT(dir_.List(), ElementsAre("p.table.md", "real.md"));
}

TEST_F(Files, AMovedReportIsWrittenInPlaceAndItsOldPathLeftAlone) {
  Tick();
  fs::rename(dir_.Path("p.snpe.json"), dir_.Path("moved"));
  test::WriteFile(dir_.Path("p.snpe.json"), "the host's");
  Finish();
  EXPECT_EQ(problems_.Message(), "");
  EXPECT_TRUE(
      test::ReadJson(dir_.Path("moved"))["ringtrace"]["complete"].boolean);
  EXPECT_EQ(test::ReadFile(dir_.Path("p.snpe.json")), "the host's");
}

TEST_F(Files, WithoutATemporaryFileAFailedRefreshStillKeepsTheOldReport) {
  OutputFile file(dir_.Path(std::string(250, 'n')));  // No room for a suffix.
  ASSERT_TRUE(file.Open().ok());
  ASSERT_TRUE(file.Replace("the old report").ok());
  absl::Status status;
  {
    const FileSizeLimit limit(20);
    status = file.Replace(std::string(30, 'x'));
  }
  EXPECT_EQ(status.message(), "File too large");
  EXPECT_EQ(test::ReadFile(file.path()), "the old report");
  EXPECT_TRUE(file.Replace("short").ok());
  EXPECT_EQ(test::ReadFile(file.path()), "short");
}

TEST_F(Files, DescriptorsThatTheHostTakesOverAreReopened) {
  Add(ScopeSpan("before", 0, 1));
  Tick();
  const std::vector<int> taken = OurDescriptors();
  ASSERT_EQ(taken.size(), 3U);
  const int hosts = open(dir_.Path("host").c_str(), O_WRONLY | O_CREAT, 0600);
  for (const int fd : taken) dup2(hosts, fd);
  close(hosts);
  Add(ScopeSpan("after", 2, 3));
  Tick();
  EXPECT_FALSE(OtherWriter(ChromePath()).locked());
  Finish();
  for (const int fd : taken) EXPECT_EQ(close(fd), 0);
  EXPECT_EQ(problems_.Message(), "");
  EXPECT_EQ(fs::file_size(dir_.Path("host")), 0U);
  EXPECT_THAT(SpanNames(), ElementsAre("before", "after"));
  EXPECT_THAT(Report().prose, HasSubstr("Final report"));
}

TEST_F(Files, AClosedFileIsNotReopenedIfThePathLeadsElsewhere) {
  config_.formats = {"chrome"};
  Tick();
  close(OurDescriptors().at(0));
  fs::rename(ChromePath(), dir_.Path("moved"));
  test::WriteFile(ChromePath(), "the host's");
  Finish();
  EXPECT_THAT(problems_.Message(), HasSubstr("the program closed it"));
  EXPECT_EQ(test::ReadFile(ChromePath()), "the host's");
}

TEST_F(Files, AFileDeletedOrEmptiedFromOutsideIsReported) {
  Tick();
  fs::resize_file(ChromePath(), 0);
  fs::remove(dir_.Path("p.table.md"));
  Finish();
  EXPECT_EQ(problems_.Message(),
            Failure("p.chrome.json", "something else has changed it; ") +
                Failure("p.table.md", "it was deleted or replaced"));
}

TEST_F(Files, PipesGetOneWholeDocumentEach) {
  std::string received[2];
  std::vector<std::thread> readers;
  for (const char* name : {"p.chrome.json", "p.snpe.json"}) {
    ASSERT_EQ(mkfifo(dir_.Path(name).c_str(), 0600), 0);
  }
  const int fds[] = {
      open(ChromePath().c_str(), O_RDONLY | O_NONBLOCK),
      open(dir_.Path("p.snpe.json").c_str(), O_RDONLY | O_NONBLOCK)};
  config_.part_mb = 1;
  Out();
  readers.reserve(2);
  for (int i = 0; i < 2; ++i) {
    readers.emplace_back([fd = fds[i], &text = received[i]] {
      fcntl(fd, F_SETFL, 0);
      char chunk[4096];
      for (ssize_t size; (size = read(fd, chunk, sizeof chunk)) > 0;) {
        text.append(chunk, static_cast<size_t>(size));
      }
      close(fd);
    });
  }
  AddLongSpans(1500);
  Refresh();
  Finish();
  for (std::thread& reader : readers) reader.join();
  EXPECT_EQ(problems_.Message(), "");
  EXPECT_EQ(test::ParseJson(received[0])["traceEvents"].Where("ph", "X").size(),
            1500U);
  EXPECT_TRUE(test::ParseJson(received[1])["ringtrace"]["complete"].boolean);
}

TEST_F(Files, APipeThatIsUnreadStalledOrClosedFails) {
  const IgnoredSignal ignored(SIGPIPE);
  OutputFile file(dir_.Path("fifo"), 20);
  ASSERT_EQ(mkfifo(file.path().c_str(), 0600), 0);
  EXPECT_EQ(file.Open().message(), "nothing is reading this pipe");
  const int reader = open(file.path().c_str(), O_RDONLY | O_NONBLOCK);
  ASSERT_TRUE(file.Open().ok());
  EXPECT_EQ(file.Replace(std::string(1 << 21, 'x')).message(),
            "it took no data for 0.02 s");
  close(reader);
  EXPECT_EQ(file.Replace("x").message(), "Broken pipe");
}

TEST_F(Files, StdoutSentToAFileKeepsWhatTheHostPrints) {
  config_.formats = {"markdown"};
  fs::create_symlink("/dev/stdout", dir_.Path("p.table.md"));
  ::testing::internal::CaptureStdout();
  dprintf(STDOUT_FILENO, "before\n");
  Refresh();
  Finish();
  dprintf(STDOUT_FILENO, "after\n");
  const std::string printed = ::testing::internal::GetCapturedStdout();
  EXPECT_THAT(printed,
              ::testing::StartsWith("before\n# Profile of app\n\nFinal"));
  EXPECT_THAT(printed, ::testing::EndsWith("\n\nafter\n"));
}

TEST(LargeFile, GrowsPastTwoGibibytesOn32Bits) {
  if (sizeof(void*) > 4) GTEST_SKIP() << "offsets have 64 bits here anyway";
  constexpr uint64_t kPiece = 32 << 20;
  constexpr uint64_t kPieces = 65;
  const test::TempDir dir;
  OutputFile file(dir.Path("large"));
  ASSERT_EQ(file.Open(), absl::OkStatus());
  for (uint64_t i = 0; i < kPieces; ++i) {
    std::string piece(kPiece, 'x');
    ASSERT_EQ(file.Append(piece, "end"), absl::OkStatus());
  }
  EXPECT_EQ(fs::file_size(file.path()), kPieces * kPiece + 3);
}

}  // namespace
}  // namespace ringtrace::internal
