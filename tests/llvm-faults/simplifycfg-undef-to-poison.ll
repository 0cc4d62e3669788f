; wrong-result: opt-22 -S -passes=simplifycfg
; If %skip is true and %x is poison, the original passes undef to @show, and the result poison.
define void @f(i1 %skip, i8 %count) {
entry:
  %bit = shl i8 1, %count
  %x = icmp ugt i8 %bit, 5
  br label %test
test:
  br i1 %skip, label %skipped, label %join
skipped:
  br label %join
join:
  %merged = phi i1 [ %x, %test ], [ undef, %skipped ]
  call void @show(i1 %merged)
  ret void
}
declare void @show(i1)
