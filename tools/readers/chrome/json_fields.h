// The fields of one trace event as text, so that 7 and "7" read the same. The
// only user of simdjson, whose header is slow to compile.

#ifndef RINGTRACE_TOOLS_READERS_CHROME_JSON_FIELDS_H_
#define RINGTRACE_TOOLS_READERS_CHROME_JSON_FIELDS_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "tools/readers/formats.h"

namespace ringtrace::internal {

// A string is unescaped, null is empty, and any other value is as written.
struct JsonField {
  absl::string_view key;
  absl::string_view value;
};

class JsonFields {
 public:
  JsonFields();
  ~JsonFields();

  // The fields are valid until the next call, and while `object` is.
  absl::Status Parse(std::string& object, Notes& notes);

  // Those of "id2" are among the top ones.
  const std::vector<JsonField>& top() const { return top_; }
  const std::vector<JsonField>& args() const { return args_; }
  // Empty if there is no such field.
  absl::string_view Top(absl::string_view key) const { return Find(top_, key); }
  absl::string_view Arg(absl::string_view key) const {
    return Find(args_, key);
  }

 private:
  struct Parser;

  static absl::string_view Find(const std::vector<JsonField>& fields,
                                absl::string_view key) {
    for (const JsonField& field : fields) {
      if (field.key == key) return field.value;
    }
    return {};
  }

  std::unique_ptr<Parser> parser_;
  std::vector<JsonField> top_;
  std::vector<JsonField> args_;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_TOOLS_READERS_CHROME_JSON_FIELDS_H_
