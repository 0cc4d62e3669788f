; wrong-result: opt-22 -S -passes='simplifycfg<switch-to-lookup>' -mtriple=aarch64-unknown-linux-gnu
; With 15 the original returns 1. The result shifts a table of 15 entries by all its bits.
define i4 @f(i4 %x) {
entry:
  switch i4 %x, label %join [ i4 3, label %three  i4 4, label %four  i4 5, label %five ]
three:
  br label %join
four:
  br label %join
five:
  br label %join
join:
  %r = phi i4 [ 1, %entry ], [ 0, %three ], [ 0, %four ], [ 5, %five ]
  ret i4 %r
}
