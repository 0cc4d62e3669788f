; wrong-result: opt-22 -S -passes=function-attrs
; @first passes %p to @keep, which stores it. All three call each other, and the result says that @first captures nothing.
@kept = global ptr null

define void @keep(ptr %p) {
  store ptr %p, ptr @kept
  call void @first(ptr null, i1 false)
  ret void
}

define void @first(ptr %p, i1 %goes_on) {
  br i1 %goes_on, label %more, label %done

more:
  call void @second(ptr %p)
  call void @keep(ptr %p)
  ret void

done:
  ret void
}

define void @second(ptr %p) {
  call void @first(ptr %p, i1 false)
  ret void
}
