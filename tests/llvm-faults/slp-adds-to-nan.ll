; wrong-result: opt-22 -S -passes=slp-vectorizer -mtriple=aarch64-unknown-linux-gnu
; The result adds -0.0 to the second lane, which may change the bits of a NaN that the original only copies.
define void @f(ptr noalias %from, ptr noalias %to) {
  %first = load float, ptr %from, align 4
  %from.1 = getelementptr float, ptr %from, i64 1
  %second = load float, ptr %from.1, align 4
  %less = fadd float %first, -8.0
  store float %less, ptr %to, align 4
  %to.1 = getelementptr float, ptr %to, i64 1
  store float %second, ptr %to.1, align 4
  ret void
}
