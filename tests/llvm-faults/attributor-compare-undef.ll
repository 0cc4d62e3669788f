; wrong-result: opt-22 -S -passes=attributor
; The test is true whatever undef is. The result takes it for undef, and is unreachable.
define i32 @f() {
entry:
  %always = icmp uge i16 undef, 0
  br i1 %always, label %yes, label %no

yes:
  ret i32 1

no:
  ret i32 0
}
