; A function whose name begins with `keeps_` stays as it is.
declare void @clobber()
declare void @keep(ptr)

define i32 @neighbour(ptr %p, i32 %a) {
  store i32 %a, ptr %p
  %q = getelementptr i8, ptr %p, i64 4
  store i32 0, ptr %q
  %x = load i32, ptr %p
  ret i32 %x
}

define i32 @keeps_overlap(ptr %p, i32 %a) {
  store i32 %a, ptr %p
  %q = getelementptr i8, ptr %p, i64 3
  store i32 0, ptr %q
  %x = load i32, ptr %p
  ret i32 %x
}

define i32 @noalias(ptr noalias %p, ptr %q, i32 %a) {
  store i32 %a, ptr %p
  store i32 0, ptr %q
  %x = load i32, ptr %p
  ret i32 %x
}

define i32 @keeps_may_alias(ptr %p, ptr %q, i32 %a) {
  store i32 %a, ptr %p
  store i32 0, ptr %q
  %x = load i32, ptr %p
  ret i32 %x
}

define i32 @other_type(ptr %p, ptr %q, i32 %a) {
  store i32 %a, ptr %p
  store float 0.0, ptr %q, !tbaa !5
  %x = load i32, ptr %p, !tbaa !4
  ret i32 %x
}

define i32 @keeps_char(ptr %p, ptr %q, i32 %a) {
  store i32 %a, ptr %p
  store i8 0, ptr %q, !tbaa !6
  %x = load i32, ptr %p, !tbaa !4
  ret i32 %x
}

define i32 @private_slot(i32 %a) {
  %p = alloca i32
  store i32 %a, ptr %p
  call void @clobber()
  %x = load i32, ptr %p
  ret i32 %x
}

define i32 @keeps_escaped_slot(i32 %a) {
  %p = alloca i32
  call void @keep(ptr %p)
  store i32 %a, ptr %p
  call void @clobber()
  %x = load i32, ptr %p
  ret i32 %x
}

define i32 @keeps_fence(ptr %p, i32 %a) {
  store i32 %a, ptr %p
  fence acquire
  %x = load i32, ptr %p
  ret i32 %x
}

define i32 @keeps_volatile(ptr %p, i32 %a) {
  store i32 %a, ptr %p
  %x = load volatile i32, ptr %p
  ret i32 %x
}

define i32 @reload(ptr %p) {
  %a = load i32, ptr %p
  %x = load i32, ptr %p, !range !7
  ret i32 %x
}

define i32 @keeps_reload_that_promises_less(ptr %p) {
  %a = load i32, ptr %p, !range !7
  %x = load i32, ptr %p
  ret i32 %x
}

define i32 @across_a_join(i1 %c, ptr %p, i32 %a) {
entry:
  br i1 %c, label %yes, label %no
yes:
  store i32 %a, ptr %p
  br label %end
no:
  store i32 7, ptr %p
  br label %end
end:
  %x = load i32, ptr %p
  ret i32 %x
}

define i32 @moved_to_an_edge(i1 %c, ptr %p, i32 %a) {
entry:
  br i1 %c, label %yes, label %no
yes:
  store i32 %a, ptr %p
  br label %end
no:
  call void @clobber()
  br label %end
end:
  %x = load i32, ptr %p
  ret i32 %x
}

define i32 @keeps_load_that_may_not_run(i1 %c, ptr %p, i32 %a) {
entry:
  br i1 %c, label %yes, label %no
yes:
  store i32 %a, ptr %p
  br label %end
no:
  call void @clobber()
  br label %end
end:
  call void @clobber() memory(none)
  %x = load i32, ptr %p
  ret i32 %x
}

define i32 @keeps_sanitized_load(i1 %c, ptr %p, i32 %a) sanitize_address {
entry:
  br i1 %c, label %yes, label %no
yes:
  store i32 %a, ptr %p
  br label %end
no:
  call void @clobber()
  br label %end
end:
  %x = load i32, ptr %p
  ret i32 %x
}

define void @out_of_a_loop(ptr noalias %p, ptr %q) {
entry:
  br label %loop
loop:
  %x = load i32, ptr %p
  store volatile i32 %x, ptr %q
  %again = icmp ne i32 %x, 0
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

define void @keeps_load_in_a_loop(ptr %p, ptr %q) {
entry:
  br label %loop
loop:
  %x = load i32, ptr %p
  store volatile i32 %x, ptr %q
  %again = icmp ne i32 %x, 0
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

declare ptr @identity(ptr returned captures(none)) memory(none)

define i32 @keeps_load_of_a_slot_that_was_returned() {
  %slot = alloca i32
  store i32 1, ptr %slot
  %same = call ptr @identity(ptr %slot)
  store i32 2, ptr %same
  %x = load i32, ptr %slot
  ret i32 %x
}

!0 = !{!"root"}
!1 = !{!"char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!"float", !1, i64 0}
!4 = !{!2, !2, i64 0}
!5 = !{!3, !3, i64 0}
!6 = !{!1, !1, i64 0}
!7 = !{i32 0, i32 10}
