// A host of the one public header that uses 64-bit atomics.

#include <cstdio>

#include "ringtrace/observers.h"

int main() {
  const ringtrace::ModelInfo model = {"net", {{"main", {{"Conv2D"}}}}};
  ringtrace::ExecTimeObserver observer(model);
  observer.OnSubgraphBegin(0, &model);
  observer.OnJobBegin(0, 0, &model);
  observer.OnJobEnd(0, 0, &model);
  observer.OnSubgraphEnd(0, &model);
  ringtrace::ExecTimeTable table;
  observer.MergeInto(table);
  std::printf("missed %zu\n", observer.missed());
}
