; wrong-result: opt-22 -S -passes=slp-vectorizer -mtriple=x86_64-unknown-linux-gnu -slp-threshold=-100
; The result adds -1 to %x with `nuw`, which is poison unless %x is 0.
define i8 @f(i8 %x) {
  %one = add nuw i8 0, 1
  %less = sub nuw i8 %x, 1
  %sum = add i8 %one, %less
  ret i8 %sum
}
