; crash: opt-22 -S -passes=unify-loop-exits
define void @f(i32 %x) {
entry:
  br label %loop

loop:
  switch i32 %x, label %exit [
    i32 1, label %loop
  ]

exit:
  ret void
}
