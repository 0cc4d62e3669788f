; wrong-result: opt-22 -S -passes=gvn
; If %x is poison, the original stores 0 at %to, and the result poison.
define void @f(i1 %early, i64 %count, ptr %to, ptr %p) {
entry:
  %x = shl i64 1, %count
  store i64 %x, ptr %p, align 8
  store i8 0, ptr %p, align 1
  %wide = load i64, ptr %p, align 8
  call void @show(i64 %wide)
  br i1 %early, label %leave, label %read
leave:
  ret void
read:
  %narrow = load i8, ptr %p, align 1
  store i8 %narrow, ptr %to, align 1
  ret void
}
declare void @show(i64) nounwind willreturn memory(inaccessiblemem: readwrite)
