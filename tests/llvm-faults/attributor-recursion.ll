; wrong-result: opt-22 -S -passes=attributor
; For %n = 7, @last returns the argument of its innermost call, which is 4. The result returns that of the second, 6.
define internal i32 @last(i32 %n) {
entry:
  %low = and i32 %n, 3
  %done = icmp eq i32 %low, 0
  br i1 %done, label %exit, label %deeper

deeper:
  %less = add i32 %n, -1
  %inner = call i32 @last(i32 %less)
  ret i32 %inner

exit:
  ret i32 %n
}

define i32 @f(i32 %n) {
  %result = call i32 @last(i32 %n)
  ret i32 %result
}
