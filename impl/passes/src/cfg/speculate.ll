; For `cfg-speculate`. A function whose name begins with `keeps_` stays as it is.
declare void @work(i32)
declare i32 @next()
declare i32 @llvm.ctpop.i32(i32)

define i32 @triangle(i1 %c, i32 %a) {
entry:
  br i1 %c, label %yes, label %end
yes:
  %y = mul nsw i32 %a, 3
  br label %end
end:
  %x = phi i32 [ %y, %yes ], [ %a, %entry ]
  ret i32 %x
}

define i32 @keeps_division(i1 %c, i32 %a) {
entry:
  br i1 %c, label %yes, label %end
yes:
  %y = udiv i32 100, %a
  br label %end
end:
  %x = phi i32 [ %y, %yes ], [ %a, %entry ]
  ret i32 %x
}

define i32 @keeps_load(i1 %c, i32 %a, ptr %p) {
entry:
  br i1 %c, label %yes, label %end
yes:
  %y = load i32, ptr %p
  br label %end
end:
  %x = phi i32 [ %y, %yes ], [ %a, %entry ]
  ret i32 %x
}

define i32 @keeps_fuzzing_target(i1 %c, i32 %a) optforfuzzing {
entry:
  br i1 %c, label %yes, label %end
yes:
  %y = mul nsw i32 %a, 3
  br label %end
end:
  %x = phi i32 [ %y, %yes ], [ %a, %entry ]
  ret i32 %x
}

define i32 @keeps_rare_side(i1 %c, i32 %a) {
entry:
  br i1 %c, label %yes, label %end, !prof !0
yes:
  %y = mul nsw i32 %a, 3
  br label %end
end:
  %x = phi i32 [ %y, %yes ], [ %a, %entry ]
  ret i32 %x
}

define i32 @intrinsic(i1 %c, i32 %a) {
entry:
  br i1 %c, label %yes, label %end
yes:
  %y = call i32 @llvm.ctpop.i32(i32 %a)
  br label %end
end:
  %x = phi i32 [ %y, %yes ], [ %a, %entry ]
  ret i32 %x
}

define i32 @keeps_intrinsic_that_can_be_undefined(i1 %c, i32 %a) {
entry:
  br i1 %c, label %yes, label %end
yes:
  %y = call noundef i32 @llvm.ctpop.i32(i32 %a)
  br label %end
end:
  %x = phi i32 [ %y, %yes ], [ %a, %entry ]
  ret i32 %x
}

define double @product(i1 %c, double %a) {
entry:
  br i1 %c, label %yes, label %end
yes:
  %y = fmul double %a, %a
  br label %end
end:
  %x = phi double [ %y, %yes ], [ %a, %entry ]
  ret double %x
}

define double @keeps_quotient(i1 %c, double %a) {
entry:
  br i1 %c, label %yes, label %end
yes:
  %y = fdiv double 1.0, %a
  br label %end
end:
  %x = phi double [ %y, %yes ], [ %a, %entry ]
  ret double %x
}

define i32 @increment(i1 %c, i32 %a) {
entry:
  br i1 %c, label %yes, label %end
yes:
  %y = add i32 %a, 1
  br label %end
end:
  %x = phi i32 [ %y, %yes ], [ %a, %entry ]
  ret i32 %x
}

define i32 @diamond(i1 %c, i32 %a) {
entry:
  br i1 %c, label %yes, label %no
yes:
  %y = shl i32 %a, 2
  br label %end
no:
  %n = sub i32 0, %a
  br label %end
end:
  %x = phi i32 [ %y, %yes ], [ %n, %no ]
  ret i32 %x
}

define i1 @both(i1 %c, i1 %d) {
entry:
  br i1 %c, label %second, label %end
second:
  br i1 %d, label %yes, label %end
yes:
  br label %end
end:
  %x = phi i1 [ false, %entry ], [ false, %second ], [ true, %yes ]
  ret i1 %x
}

define void @interval(i8 %a) {
entry:
  %c = icmp sgt i8 %a, 3
  br i1 %c, label %second, label %end, !prof !1
second:
  %d = icmp slt i8 %a, 9
  br i1 %d, label %both, label %end, !prof !1
both:
  call void @work(i32 1)
  br label %end
end:
  ret void
}

define void @chosen_test(i1 %c, i1 %d, i1 %e) {
entry:
  br i1 %c, label %first, label %second
first:
  br i1 %d, label %yes, label %end
second:
  br i1 %e, label %yes, label %end
yes:
  call void @work(i32 1)
  br label %end
end:
  ret void
}

define void @keeps_rare_second_test(i1 %c, i1 %d) {
entry:
  br i1 %c, label %second, label %end, !prof !0
second:
  br i1 %d, label %both, label %end
both:
  call void @work(i32 1)
  br label %end
end:
  ret void
}

define i32 @common_code(i1 %c, ptr %p) {
entry:
  br i1 %c, label %yes, label %no
yes:
  %address = getelementptr i8, ptr %p, i64 4
  %first = load i32, ptr %address
  call void @work(i32 %first)
  ret i32 1
no:
  %same = getelementptr i8, ptr %p, i64 4
  %twin = load i32, ptr %same
  ret i32 %twin
}

define i32 @keeps_different_flags(i1 %c, i32 %a) {
entry:
  br i1 %c, label %yes, label %no
yes:
  %first = add nsw i32 %a, 5
  call void @work(i32 %first)
  ret i32 1
no:
  %twin = add i32 %a, 5
  ret i32 %twin
}

define i32 @keeps_load_behind_a_call(i1 %c, ptr %p) {
entry:
  br i1 %c, label %yes, label %no
yes:
  %first = load i32, ptr %p
  call void @work(i32 %first)
  ret i32 1
no:
  call void @work(i32 0)
  %twin = load i32, ptr %p
  ret i32 %twin
}

define i32 @keeps_common_calls(i1 %c) {
entry:
  br i1 %c, label %yes, label %no
yes:
  %first = call i32 @next() nomerge
  call void @work(i32 %first)
  ret i32 1
no:
  %twin = call i32 @next() nomerge
  ret i32 %twin
}

define i32 @keeps_branch_in_loop(i32 %n) {
entry:
  br label %header
header:
  %a = phi i32 [ %n, %entry ], [ %x, %latch ]
  %c = icmp ugt i32 %a, 50
  br i1 %c, label %yes, label %latch
yes:
  %y = mul i32 %a, 3
  br label %latch
latch:
  %x = phi i32 [ %y, %yes ], [ %a, %header ]
  %step = call i32 @next()
  %again = icmp ne i32 %step, %x
  br i1 %again, label %header, label %exit
exit:
  ret i32 %x
}

!0 = !{!"branch_weights", i32 1, i32 999}
!1 = !{!"branch_weights", i32 3, i32 1}
