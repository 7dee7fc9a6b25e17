// P.html: the page in html/, with the figures in it.

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "writers/file/rewritten_file.h"
#include "writers/formats.h"
#include "writers/report/html_data.h"

namespace ringtrace::internal {
namespace {

constexpr absl::string_view kHtmlPage =
#include "html_page.inc"
    ;

std::string FillHtmlPage(absl::string_view json) {
  constexpr absl::string_view kMark = "@DATA@";
  const size_t at = kHtmlPage.find(kMark);
  // Without a "<", no name can end the element or open a comment in it.
  return absl::StrCat(kHtmlPage.substr(0, at),
                      absl::StrReplaceAll(json, {{"<", "\\u003c"}}),
                      kHtmlPage.substr(at + kMark.size()));
}

class HtmlWriter final : public ReportWriter {
 public:
  HtmlWriter(const WriterContext& context, OutputFile& file)
      : ReportWriter(context, {&file}) {}

 private:
  absl::Status Write(OutputFile& file, bool final) override {
    return file.Replace(
        FillHtmlPage(HtmlData(context_, context_.analysis.history(), final)));
  }
};

}  // namespace

std::unique_ptr<Sink> MakeHtmlWriter(const WriterContext& context) {
  OutputFile* file = context.files.Open(".html");
  if (file == nullptr) return nullptr;
  return std::make_unique<HtmlWriter>(context, *file);
}

}  // namespace ringtrace::internal
