foreach(name graph hooks inputs model options profile python sessions)
  target_sources(ringtrace_attach PRIVATE onnxruntime/${name}.cc)
endforeach()
