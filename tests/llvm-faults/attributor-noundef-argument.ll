; wrong-result: opt-22 -S -passes=attributor
; For a negative %x this passes poison, which is allowed. The result marks the argument noundef.
define void @f(i32 %x) {
  %wide = zext nneg i32 %x to i64
  %small = icmp slt i64 %wide, 1
  %flag = select i1 %small, i1 true, i1 false
  call void @use(i1 %flag)
  ret void
}

declare void @use(i1)
