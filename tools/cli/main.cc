// The table of commands: their flags and their help.

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tools/cli/commands.h"

namespace ringtrace::internal {
namespace {

// Runs a command, once its flags have been parsed.
using Action = std::function<int()>;

template <typename Number>
void AddCount(CLI::App& app, const char* name, Number& value,
              const char* help) {
  // CLI11 alone would wrap -1 around, and read 010 as octal.
  const auto decimal = [](const std::string& text) {
    if (text.empty() || text.size() > 18 ||
        text.find_first_not_of("0123456789") != std::string::npos) {
      throw CLI::ValidationError("must be a whole number, not " + text);
    }
    return std::to_string(std::stoll(text));
  };
  app.add_option(name, value, help)->type_name("N")->transform(decimal);
}

// Takes one of `words` in any case, and passes it on as it is spelled here.
CLI::Validator OneOf(const std::vector<std::string>& words) {
  return CLI::IsMember(words, CLI::ignore_case).description("");
}

template <typename Flags>
void AddWarmup(CLI::App& app, Flags& flags) {
  AddCount(app, "--warmup", flags.warmup,
           "Leave each session's first N runs out of the statistics");
  app.add_option("--warmup-by", flags.warmup_by,
                 "session, or model to count them for all sessions of one name")
      ->type_name("WHOSE")
      ->transform(OneOf({"session", "model"}));
}

void AddDeadlines(CLI::App& app, std::vector<std::string>& deadlines) {
  app.add_option(
         "--deadline", deadlines,
         "How long a scope or a session's run may take, as in frame=33ms")
      ->type_name("NAME=TIME")
      ->allow_extra_args(false);
}

void AddFormat(CLI::App& app, std::string& format) {
  app.add_option("--format", format, "text (the default), csv or json")
      ->type_name("FORMAT")
      ->transform(OneOf({"text", "csv", "json"}));
}

void AddGateFormat(CLI::App& app, std::string& format) {
  app.add_option("--format", format,
                 "text (the default), markdown, csv or json")
      ->type_name("FORMAT")
      ->transform(OneOf({"text", "markdown", "csv", "json"}));
}

void AddGate(CLI::App& app, GateFlags& flags) {
  app.add_option("--threshold", flags.threshold,
                 "The least change that matters; by default 5%")
      ->type_name("PERCENT");
  app.add_option(
         "--min-share", flags.least_share,
         "The least part of its run with which an op matters; by default 1%")
      ->type_name("PERCENT");
  app.add_flag("--strict", flags.strict,
               "Exit with 3 if it could not tell; always so but for two files");
  AddGateFormat(app, flags.format);
  AddWarmup(app, flags);
}

template <typename Flags>
void AddAttachment(CLI::App& app, Flags& flags) {
  app.add_option("--detail", flags.detail,
                 "The runs that get their ops where that is costly: some (the "
                 "default), all or none")
      ->type_name("RUNS")
      ->transform(OneOf({"some", "all", "none"}));
  app.add_flag("--no-attach", flags.no_attach,
               "Record only the program's own instrumentation");
}

void AddFiles(CLI::App& app, std::vector<std::string>& files) {
  app.add_option("FILE", files, "Traces, plain or in gzip; - is standard input")
      ->type_name("")
      ->required();
}

CLI::Option* AddOutput(CLI::App& app, OutputFlags& flags) {
  CLI::Option* prefix = app.add_option("-o,--output", flags.prefix,
                                       "The path of the outputs, less their "
                                       "endings; DIR/ means DIR/trace")
                            ->type_name("P");
  app.add_option(
         "--formats", flags.formats,
         "A comma list, such as html,perfetto; by default chrome,markdown,snpe")
      ->type_name("LIST");
  AddWarmup(app, flags);
  AddDeadlines(app, flags.deadlines);
  return prefix;
}

void AddFilter(CLI::App& app, const char* name,
               std::vector<std::string>& patterns, const char* help) {
  app.add_option(name, patterns, help)
      ->type_name("PATTERN")
      ->allow_extra_args(false);
}

Action DeclareRecord(CLI::App& app) {
  const auto flags = std::make_shared<RecordFlags>();
  AddOutput(app, flags->output);
  AddAttachment(app, *flags);
  app.add_option("PROGRAM", flags->program, "The program and its arguments")
      ->type_name("")
      ->required();
  app.positionals_at_end();
  return [flags] { return RecordCommand(*flags); };
}

Action DeclareReport(CLI::App& app) {
  const auto flags = std::make_shared<ReportFlags>();
  AddFiles(app, flags->files);
  AddFormat(app, flags->format);
  app.add_option(
         "--sort", flags->sort,
         "steady (self time without stalls; the default as text), self (the "
         "default otherwise), total, mean, p50, p90, p99, max, count, name or "
         "place")
      ->type_name("KEY")
      ->transform(OneOf({"steady", "self", "total", "mean", "p50", "p90", "p99",
                         "max", "count", "name", "place"}));
  AddCount(app, "--top", flags->top,
           "The first N rows, or 0 for all; by default 20 as text, else all");
  AddFilter(app, "--session", flags->sessions,
            "Only sessions of this number or name; * and ? are wildcards");
  AddFilter(app, "--subgraph", flags->subgraphs,
            "Only subgraphs of this number or name");
  AddFilter(app, "--op", flags->ops, "Only ops of this number, name or type");
  CLI::Option* const by_type =
      app.add_flag("--by-type", flags->by_type, "One row for each type of op");
  CLI::Option* const by_layer = app.add_flag("--by-layer", flags->by_layer,
                                             "One row for each block of layers")
                                    ->excludes(by_type);
  app.add_flag("--by-role", flags->by_role,
               "One row for ops whose names differ only in their numbers")
      ->excludes(by_type, by_layer);
  AddDeadlines(app, flags->deadlines);
  AddWarmup(app, *flags);
  app.add_flag("--follow", flags->follow,
               "Refresh from a growing capture, until its end or Ctrl-C");
  return [flags] { return ReportCommand(*flags); };
}

Action DeclareConvert(CLI::App& app) {
  const auto flags = std::make_shared<ConvertFlags>();
  AddFiles(app, flags->files);
  AddOutput(app, flags->output)->required();
  app.add_option("--offset", flags->offsets,
                 "Times to add, one for each file, such as 0,-1.5ms")
      ->type_name("LIST")
      ->delimiter(',')
      ->allow_extra_args(false);
  return [flags] { return ConvertCommand(*flags); };
}

Action DeclareDiff(CLI::App& app) {
  const auto flags = std::make_shared<DiffFlags>();
  app.add_option("BASE", flags->base, "The trace from before the change")
      ->type_name("");
  app.add_option("NEW", flags->changed, "The trace from after it")
      ->type_name("");
  app.add_option("--base", flags->base_files,
                 "In place of BASE, the traces of several processes")
      ->type_name("FILE");
  app.add_option("--new", flags->new_files, "The same, in place of NEW")
      ->type_name("FILE");
  AddGate(app, *flags);
  return [flags] { return DiffCommand(*flags); };
}

Action DeclareCompare(CLI::App& app) {
  const auto flags = std::make_shared<CompareFlags>();
  app.add_option("A", flags->base, "The shell command from before the change")
      ->type_name("")
      ->required();
  app.add_option("B", flags->changed, "The one from after it")
      ->type_name("")
      ->required();
  app.add_option("--budget", flags->budget,
                 "The time that all rounds may take; by default 5m")
      ->type_name("TIME");
  AddCount(app, "--rounds", flags->rounds,
           "How often each command may run; by default 40");
  AddAttachment(app, *flags);
  AddGate(app, *flags);
  return [flags] { return CompareCommand(*flags); };
}

Action DeclareCheck(CLI::App& app) {
  const auto flags = std::make_shared<CheckFlags>();
  app.add_option("FILE", flags->file, "A trace")->type_name("")->required();
  app.add_option("BUDGET", flags->budgets, "Such as 'frame p99 < 33ms'")
      ->type_name("")
      ->required();
  AddGateFormat(app, flags->format);
  AddWarmup(app, *flags);
  return [flags] { return CheckCommand(*flags); };
}

Action DeclareRecover(CLI::App& app) {
  const auto flags = std::make_shared<RecoverFlags>();
  app.add_option("DIR", flags->directory, "What RINGTRACE_BLACKBOX was set to")
      ->type_name("")
      ->required();
  AddOutput(app, flags->output)->required();
  return [flags] { return RecoverCommand(*flags); };
}

Action DeclareDoctor(CLI::App& /*app*/) { return DoctorCommand; }

struct CommandRow {
  const char* name;
  const char* purpose;
  Action (*declare)(CLI::App& app);
  const char* examples;
};

constexpr CommandRow kCommandRows[] = {
    {"record", "Profile a program and print its summary", DeclareRecord,
     "  ringtrace record -- ./app model.tflite       # writes trace.*\n"
     "  ringtrace record -- llama-bench -m model.gguf\n"
     "  ringtrace record --warmup 1 -- python app.py\n"
     "  ringtrace record -o /tmp/run --formats capture -- ./app\n"
     "\nThe exit status is the program's."},
    {"report", "Print where the time went", DeclareReport,
     "  ringtrace report trace.chrome.json\n"
     "  ringtrace report run.rtrace --by-type --warmup 3\n"
     "  ringtrace report run.rtrace --deadline frame=33ms\n"
     "  ringtrace report run.rtrace --op 'Conv*' --sort p99 --top 5\n"
     "  ringtrace report onnxruntime_profile.json --format csv >ops.csv\n"
     "  ringtrace report run.rtrace --follow"},
    {"convert", "Write traces in other formats, merged on one timeline",
     DeclareConvert,
     "  ringtrace convert run.rtrace -o run\n"
     "  ringtrace convert run.rtrace -o run --formats html,perfetto\n"
     "  ringtrace convert camera.rtrace npu.json -o both --offset 0,2.5ms"},
    {"diff", "Show what got slower or faster between traces", DeclareDiff,
     "  ringtrace diff --base main*.rtrace --new branch*.rtrace\n"
     "  ringtrace diff old.json new.json --threshold 10% --warmup 3\n"
     "\nExit status: 0 if no regression was found, 1 for one beyond both the "
     "threshold\nand the noise, 2 for an error, 3 if it could not tell. "
     "Identical "
     "processes\ndiffer, so give five a side, recorded in turn."},
    {"compare", "Run two commands in turn, and show what changed",
     DeclareCompare,
     "  ringtrace compare 'old/app model.onnx' 'new/app model.onnx'\n"
     "  ringtrace compare 'python a.py' 'python b.py' --budget 90s --format "
     "markdown\n"
     "\nExit status: 0 for no regression, 1 for one, 2 for an error, 3 if it "
     "could not\ntell within the budget."},
    {"check", "Hold a trace against budgets", DeclareCheck,
     "  ringtrace check run.rtrace 'frame p99 < 33ms' 'peak_rss < 200MB'\n"
     "  ringtrace check run.rtrace 'llama/decode mean < 50ms' 'frame count >= "
     "100'\n"
     "\nExit status: 0 if all hold, 1 if one does not, 2 for an error, 3 if "
     "the "
     "trace\nhas lost events."},
    {"recover", "Read the black box of a process that died", DeclareRecover,
     "  RINGTRACE_BLACKBOX=/dev/shm/box RINGTRACE_OUTPUT=run ./app\n"
     "  ringtrace recover /dev/shm/box -o crash"},
    {"doctor", "Check this machine for what would spoil a measurement",
     DeclareDoctor, "  ringtrace doctor"},
};

int RunCommandLine(int argc, char** argv) {
  CLI::App app("Records, reports, converts and compares profiles of inference.",
               "ringtrace");
  app.set_version_flag("--version", "ringtrace " RINGTRACE_CLI_VERSION);
  app.require_subcommand(0, 1);
  app.footer(
      "Examples:\n"
      "  ringtrace record -o run -- ./app\n"
      "  ringtrace report run.chrome.json\n"
      "  ringtrace diff --help");
  Action chosen;
  for (const CommandRow& row : kCommandRows) {
    CLI::App* command = app.add_subcommand(row.name, row.purpose);
    command->footer(std::string("Examples:\n") + row.examples);
    command->callback(
        [&chosen, action = row.declare(*command)] { chosen = action; });
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    std::string help = "ringtrace ";
    for (const CLI::App* command : app.get_subcommands()) {
      help += command->get_name() + " ";
    }
    return FailCommand(std::string(error.what()) + "; see " + help + "--help");
  }
  if (chosen) return chosen();
  std::cerr << app.help();
  return kExitError;
}

}  // namespace
}  // namespace ringtrace::internal

int main(int argc, char** argv) {
  try {
    return ringtrace::internal::RunCommandLine(argc, argv);
  } catch (const std::bad_alloc&) {
    return ringtrace::internal::FailCommand("out of memory");
  } catch (const std::exception& error) {
    return ringtrace::internal::FailCommand(error.what());
  }
}
