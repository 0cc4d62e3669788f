; For `cfg-clean`. A function whose name begins with `keeps_` stays as it is.
declare void @work(i32)
declare i1 @flip()

define i32 @constant_branch(i32 %a, i32 %b) {
entry:
  br i1 true, label %yes, label %no
yes:
  ret i32 %a
no:
  ret i32 %b
}

define i32 @constant_switch(i32 %a) {
entry:
  switch i8 0, label %other [ i8 1, label %other  i8 0, label %zero ]
zero:
  ret i32 %a
other:
  ret i32 0
}

define void @empty_sides(i32 %x) {
entry:
  %c = icmp eq i32 %x, 7
  br i1 %c, label %yes, label %no
yes:
  br label %end
no:
  br label %end
end:
  ret void
}

define i32 @keeps_side_that_a_phi_tells_apart(i1 %c) {
entry:
  br i1 %c, label %yes, label %end
yes:
  br label %end
end:
  %x = phi i32 [ 1, %yes ], [ 5, %entry ]
  ret i32 %x
}

define i32 @join_before_join(i8 %which) {
entry:
  switch i8 %which, label %end [ i8 1, label %one  i8 2, label %two ]
one:
  call void @work(i32 1)
  br label %join
two:
  call void @work(i32 2)
  br label %join
join:
  %inner = phi i32 [ 10, %one ], [ 20, %two ]
  br label %end
end:
  %outer = phi i32 [ 0, %entry ], [ %inner, %join ]
  ret i32 %outer
}

define i32 @equal_phis(i1 %c, i32 %a) {
entry:
  br i1 %c, label %yes, label %end
yes:
  call void @work(i32 1)
  br label %end
end:
  %x = phi i32 [ 1, %yes ], [ %a, %entry ]
  %y = phi i32 [ 1, %yes ], [ %a, %entry ]
  %sum = add i32 %x, %y
  ret i32 %sum
}

define i32 @keeps_crossed_phis(i1 %c, i32 %a) {
entry:
  br i1 %c, label %yes, label %end
yes:
  call void @work(i32 1)
  br label %end
end:
  %x = phi i32 [ 1, %yes ], [ %a, %entry ]
  %y = phi i32 [ %a, %yes ], [ 1, %entry ]
  %difference = sub i32 %x, %y
  ret i32 %difference
}

define void @keeps_endless_loop() {
entry:
  br label %spin
spin:
  br label %spin
}

define void @keeps_preheader_latch_and_exit(i1 %c) {
entry:
  br i1 %c, label %preheader, label %end
preheader:
  br label %header
header:
  %again = call i1 @flip()
  br i1 %again, label %latch, label %exit
latch:
  br label %header
exit:
  br label %end
end:
  ret void
}

define ptr @keeps_addressed_block(i1 %c) {
entry:
  br i1 %c, label %named, label %end
named:
  br label %end
end:
  ret ptr blockaddress(@keeps_addressed_block, %named)
}
