#include "core/model/directory.h"

#include <algorithm>
#include <utility>

namespace ringtrace::internal {

void Directory::Add(const ProcessDef* process, const Definition& definition,
                    bool pooled) {
  using Type = Definition::Type;
  if (definition.type == Type::kSessionEnd) {
    Entry* session = Find(definition.id, Type::kSession);
    if (session == nullptr) return;
    session->end_ticks = definition.ticks;
    ended_.push_back({definition.id, sweeps_});
    ++ended_sessions_;
    ended_members_ += session->all_members;
    models_[session->session->name].has_ended = true;
    return;
  }
  if (definition.id < kFirstId || entries_.contains(definition.id)) {
    ++trace_.faults[Fault::kBadRecord];
    return;
  }
  if (definition.type == Type::kSubgraph || definition.type == Type::kOp) {
    return AddMember(definition);
  }
  Entry& entry = entries_[definition.id];
  entry.id = definition.id;
  entry.type = definition.type;
  if (definition.type == Type::kName) {
    entry.name = trace_.catalog.AddName(definition.name);
    return;
  }
  pooled = pooled || ended_sessions_ >= kMaxEndedSessions ||
           sessions_++ >= kMaxSessions;
  const auto model = models_.find(definition.name);
  const bool again = ended_members_ >= kMaxEndedMembers &&
                     model != models_.end() && model->second.has_ended;
  // A model that is loaded again loses nothing by it, so that is no fault.
  if (pooled && !(again && trace_.faults[Fault::kSessionLimit] == 0)) {
    ++trace_.faults[Fault::kSessionLimit];
  }
  pooled |= again;
  entry.number = definition.index;
  entry.session = trace_.catalog.AddSession(process, definition.index,
                                            definition.name, pooled);
}

void Directory::AddMember(const Definition& definition) {
  using Type = Definition::Type;
  const bool is_op = definition.type == Type::kOp;
  Entry* parent =
      Find(definition.parent, is_op ? Type::kSubgraph : Type::kSession);
  if (parent == nullptr) {
    ++trace_.faults[Fault::kBadRecord];
    return;
  }
  parent->members.push_back(definition.id);
  if (Entry* const session =
          is_op ? Find(parent->parent, Type::kSession) : parent)
    ++session->all_members;
  Entry& entry = entries_[definition.id];
  entry.id = definition.id;
  entry.type = definition.type;
  entry.parent = definition.parent;
  if (!is_op) {
    entry.subgraph = trace_.catalog.AddSubgraph(
        parent->session, definition.index, definition.name);
  } else if (parent->subgraph != nullptr) {
    entry.op = trace_.catalog.AddOp(parent->subgraph, definition.index,
                                    definition.name, definition.op);
  }
  if (entry.subgraph == nullptr && entry.op == nullptr) {
    ++trace_.faults[Fault::kDefinitionLimit];
  }
}

void Directory::Age() {
  // A record comes at most a sweep after the end, and waits at most two more.
  constexpr uint64_t kGraceSweeps = 4;
  ++sweeps_;
  const auto forget = [this](const Ended& ended) {
    if (sweeps_ - ended.sweep < kGraceSweeps) return false;
    const Entry* session = Find(ended.id, Definition::Type::kSession);
    if (session != nullptr && session->open_runs > 0) return false;
    if (session != nullptr) EraseSession(*session);
    return true;
  };
  ended_.erase(std::remove_if(ended_.begin(), ended_.end(), forget),
               ended_.end());
}

void Directory::Finish() {
  for (const Ended& ended : std::exchange(ended_, {})) {
    if (const Entry* session = Find(ended.id, Definition::Type::kSession))
      EraseSession(*session);
  }
}

bool Directory::TakeRun(Entry& session, uint64_t warmup) {
  const bool by_model =
      warmup > 0 &&
      (trace_.warmup_by.empty() ? session.session->process->warmup_by_model
                                : trace_.warmup_by == "model");
  const uint64_t before = session.runs++;
  const bool is_warmup =
      (by_model ? models_[session.session->name].runs++ : before) < warmup;
  // By model, a session with only warm-ups is what the user asked for.
  session.has_counted_run |= !is_warmup || by_model;
  return is_warmup;
}

void Directory::EraseSession(const Entry& session) {
  if (session.runs > 0 && !session.has_counted_run)
    ++trace_.faults[Fault::kOnlyWarmups];
  Erase(session.id);
}

const NameDef* Directory::UnknownName(uint32_t id) {
  if (id == kRefusedId) return trace_.catalog.AddName("(too many names)");
  ++trace_.faults[Fault::kBadHandle];
  return nullptr;
}

void Directory::Erase(uint32_t id) {
  recent_[id % recent_.size()] = nullptr;
  const auto node = entries_.extract(id);
  for (const uint32_t member : node.mapped().members) Erase(member);
}

}  // namespace ringtrace::internal
