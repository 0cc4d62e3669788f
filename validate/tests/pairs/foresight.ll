; Results that rely on undefined behaviour which the original reaches only after a call.

define void @src_branch(i1 %a, i1 %b) {
  %c = select i1 %a, i1 %b, i1 false
  call void @returns(i1 %c)
  br i1 %b, label %end, label %end
end:
  ret void
}
define void @tgt_branch(i1 %a, i1 %b) {
  %c = and i1 %a, %b
  call void @returns(i1 %c)
  ret void
}

define void @src_exits(i1 %a, i1 %b) {
  %c = select i1 %a, i1 %b, i1 false
  call void @may_exit(i1 %c)
  br i1 %b, label %end, label %end
end:
  ret void
}
define void @bad_exits.1(i1 %a, i1 %b) {
  %c = and i1 %a, %b
  call void @may_exit(i1 %c)
  ret void
}

define void @src_unwinds(i1 %a, i1 %b) {
  %c = select i1 %a, i1 %b, i1 false
  call void @may_unwind(i1 %c)
  br i1 %b, label %end, label %end
end:
  ret void
}
define void @bad_unwinds.1(i1 %a, i1 %b) {
  %c = and i1 %a, %b
  call void @may_unwind(i1 %c)
  ret void
}

define i8 @src_divisor(i8 noundef %x) {
  %c = icmp ne i8 %x, 0
  call void @returns(i1 %c)
  %r = udiv i8 7, %x
  ret i8 %r
}
define i8 @tgt_divisor(i8 noundef %x) {
  call void @returns(i1 true)
  %r = udiv i8 7, %x
  ret i8 %r
}

; The second load need not give what the first did.
define i8 @src_reloaded(ptr %p) {
  %x = load i8, ptr %p, !noundef !{}
  %c = icmp ne i8 %x, 0
  call void @returns(i1 %c)
  %y = load i8, ptr %p
  %r = udiv i8 7, %y
  ret i8 %r
}
define i8 @bad_reloaded.1(ptr %p) {
  call void @returns(i1 true)
  %y = load i8, ptr %p
  %r = udiv i8 7, %y
  ret i8 %r
}

define i8 @src_guarded(i8 noundef %x, i1 %g) {
  %c = icmp ne i8 %x, 0
  call void @returns(i1 %c)
  br i1 %g, label %divide, label %end
divide:
  %r = udiv i8 7, %x
  ret i8 %r
end:
  ret i8 0
}
define i8 @bad_guarded.1(i8 noundef %x, i1 %g) {
  call void @returns(i1 true)
  br i1 %g, label %divide, label %end
divide:
  %r = udiv i8 7, %x
  ret i8 %r
end:
  ret i8 0
}

declare void @returns(i1) nounwind willreturn
declare void @may_exit(i1) nounwind
declare void @may_unwind(i1) willreturn
