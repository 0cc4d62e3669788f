; wrong-result: opt-22 -S -passes=slp-vectorizer -mtriple=x86_64-unknown-linux-gnu -slp-threshold=-100
; This stores 1 and 0. The result stores two zeros.
define void @f(ptr %p) {
  %a = add i64 1, 0
  %first = shl i64 %a, 0
  %b = mul i64 0, 0
  %second = shl i64 %b, 0
  store i64 %first, ptr %p, align 8
  %q = getelementptr i64, ptr %p, i64 1
  store i64 %second, ptr %q, align 8
  ret void
}
