; Each run of a float operation chooses the bits of a NaN, and under `nsz` the sign of a zero.
; So the result may move such an operation, or make one of several, but not several of one.

declare void @use(float)
declare i1 @again()
declare float @llvm.sqrt.f32(float)

define void @src_once(float %x) {
  %root = call float @llvm.sqrt.f32(float %x)
  call void @use(float %root)
  call void @use(float %root)
  ret void
}

define void @bad_once.1(float %x) {
  %root = call float @llvm.sqrt.f32(float %x)
  call void @use(float %root)
  %anew = call float @llvm.sqrt.f32(float %x)
  call void @use(float %anew)
  ret void
}

define void @src_twice(float %x, float %y) {
  %first = fmul nsz float %x, %y
  %second = fmul nsz float %x, %y
  call void @use(float %first)
  call void @use(float %second)
  ret void
}

define void @tgt_twice.1(float %x, float %y) {
  %only = fmul float %x, %y
  call void @use(float %only)
  call void @use(float %only)
  ret void
}

define void @tgt_twice.2(float %x, float %y) {
  %first = fmul float %x, %y
  %second = fmul float %x, %y
  call void @use(float %first)
  call void @use(float %second)
  ret void
}

define void @src_inside(float %x) {
  br label %loop
loop:
  %half = fdiv float %x, 2.0
  call void @use(float %half)
  %more = call i1 @again()
  br i1 %more, label %loop, label %end
end:
  ret void
}

define void @tgt_inside(float %x) {
  %half = fdiv float %x, 2.0
  br label %loop
loop:
  call void @use(float %half)
  %more = call i1 @again()
  br i1 %more, label %loop, label %end
end:
  ret void
}

define void @src_outside(float %x) {
  %half = fdiv float %x, 2.0
  br label %loop
loop:
  call void @use(float %half)
  %more = call i1 @again()
  br i1 %more, label %loop, label %end
end:
  ret void
}

define void @bad_outside.1(float %x) {
  br label %loop
loop:
  %half = fdiv float %x, 2.0
  call void @use(float %half)
  %more = call i1 @again()
  br i1 %more, label %loop, label %end
end:
  ret void
}

define void @src_phi(float %x) {
entry:
  br label %next
next:
  %zero = phi nsz float [ %x, %entry ]
  call void @use(float %zero)
  call void @use(float %zero)
  ret void
}

define void @tgt_phi(float %x) {
entry:
  %unused = add i8 1, 1
  br label %next
next:
  %zero = phi nsz float [ %x, %entry ]
  call void @use(float %zero)
  call void @use(float %zero)
  ret void
}

define void @bad_phi.1(float %x) {
entry:
  br label %next
next:
  %zero = phi nsz float [ %x, %entry ]
  %other = phi nsz float [ %x, %entry ]
  call void @use(float %zero)
  call void @use(float %other)
  ret void
}
