// Spans that are open across setjmp. GCC's -Wclobbered blames any scalar of an
// inlined function that lives that long, and no pragma in a header turns it
// off.

#include <ringtrace/ringtrace.h>

#include <csetjmp>

namespace ringtrace::test {

void MayJump(std::jmp_buf& target);

void InScope(std::jmp_buf& target) {
  RINGTRACE_SCOPE("scope");
  if (setjmp(target) == 0) MayJump(target);
}

void InOp(std::jmp_buf& target, const Run& run, const Op& op) {
  RINGTRACE_OP(run, op);
  if (setjmp(target) == 0) MayJump(target);
}

void InTokens(std::jmp_buf& target, const Run& run, const Op& op) {
  // On AArch64 GCC would blame a lone Token, as it does any of a host's own
  // variables that fits in a register.
  const struct {
    Token scope;
    Token op;
  } open = {Begin(Name("scope")), Begin(run, op)};
  if (setjmp(target) == 0) MayJump(target);
  End(open.op);
  End(open.scope);
}

}  // namespace ringtrace::test
