; wrong-result: opt-22 -S -passes=licm
; If %x is 1, the original first compares 0 with 1, and the result -1 with 0, which gives poison.
define i1 @f(i8 noundef %x, i1 noundef %again) {
entry:
  %bound = and i8 %x, 1
  br label %loop
loop:
  %i = phi i8 [ -1, %entry ], [ %x, %loop ]
  %next = add nsw i8 %i, 1
  %test = icmp samesign sge i8 %next, %bound
  call void @show(i1 %test)
  br i1 %again, label %loop, label %end
end:
  ret i1 false
}
declare void @show(i1)
