; A function that touches no memory may still answer differently each time, as by a `freeze` of poison.
; So the result may make one call for several of the original's, but not several for one.

declare noundef i8 @pure(i8) nounwind willreturn memory(none)
declare i8 @cheap(i8) speculatable nounwind willreturn memory(none)
declare void @use(i8)

define i8 @src_once(i8 %x) {
  %first = call i8 @cheap(i8 %x)
  %difference = sub i8 %first, %first
  ret i8 %difference
}

define i8 @tgt_once(i8 %x) {
  %first = call i8 @cheap(i8 %x)
  %unused = call i8 @cheap(i8 %x)
  %difference = sub i8 %first, %first
  ret i8 %difference
}

define i8 @bad_once.1(i8 %x) {
  %first = call i8 @cheap(i8 %x)
  %second = call i8 @cheap(i8 %x)
  %difference = sub i8 %first, %second
  ret i8 %difference
}

define void @src_first(i8 %x) {
  %first = call i8 @pure(i8 %x)
  %second = call i8 @pure(i8 %x)
  call void @use(i8 %first)
  call void @use(i8 %first)
  ret void
}

define void @bad_first.1(i8 %x) {
  %first = call i8 @pure(i8 %x)
  %second = call i8 @pure(i8 %x)
  call void @use(i8 %first)
  call void @use(i8 %second)
  ret void
}

define void @src_merged(i8 %x, i8 %y, i1 noundef %again) {
  %first = call i8 @pure(i8 %x)
  %other = call i8 @pure(i8 %y)
  br label %loop
loop:
  %later = call i8 @pure(i8 %x)
  call void @use(i8 %later)
  br i1 %again, label %loop, label %end
end:
  ret void
}

define void @tgt_merged(i8 %x, i8 %y, i1 noundef %again) {
  %first = call i8 @pure(i8 %x)
  br label %loop
loop:
  call void @use(i8 %first)
  br i1 %again, label %loop, label %end
end:
  ret void
}

define void @bad_merged.1(i8 %x, i8 %y, i1 noundef %again) {
  %other = call i8 @pure(i8 %y)
  br label %loop
loop:
  call void @use(i8 %other)
  br i1 %again, label %loop, label %end
end:
  ret void
}

define void @src_hoisted(i8 %x, i1 noundef %again) {
  %first = call i8 @cheap(i8 %x)
  br label %loop
loop:
  call void @use(i8 %first)
  br i1 %again, label %loop, label %end
end:
  ret void
}

define void @bad_hoisted.1(i8 %x, i1 noundef %again) {
  br label %loop
loop:
  %each = call i8 @cheap(i8 %x)
  call void @use(i8 %each)
  br i1 %again, label %loop, label %end
end:
  ret void
}

define i8 @src_sunk(i8 %x, i1 noundef %is_wanted) {
  %early = call i8 @cheap(i8 %x)
  br i1 %is_wanted, label %wanted, label %end
wanted:
  ret i8 %early
end:
  ret i8 0
}

define i8 @tgt_sunk(i8 %x, i1 noundef %is_wanted) {
  br i1 %is_wanted, label %wanted, label %end
wanted:
  %late = call i8 @cheap(i8 %x)
  ret i8 %late
end:
  ret i8 0
}

declare ptr @present(ptr) speculatable nounwind willreturn memory(none)
declare extern_weak ptr @optional(ptr) speculatable nounwind willreturn memory(none)
declare ptr @llvm.launder.invariant.group.p0(ptr) speculatable nounwind willreturn memory(inaccessiblemem: readwrite)

define void @src_alone(ptr %p) {
  ret void
}

define void @tgt_alone(ptr %p) {
  %unused = call ptr @present(ptr %p)
  ret void
}

; The callee may be null.
define void @bad_alone.1(ptr %p) {
  %unused = call ptr @optional(ptr %p)
  ret void
}

; Only the call says that the intrinsic touches no memory.
define void @bad_alone.2(ptr %p) {
  %unused = call ptr @llvm.launder.invariant.group.p0(ptr %p) memory(none)
  ret void
}
