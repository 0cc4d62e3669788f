define i32 @f8() {
b0:
  %v17 = icmp sle i32 0, 0
  br i1 %v17, label %b14, label %b16

b14:                                              ; preds = %b0
  call void @use.i32(i32 0)
  ret i32 0

b16:                                              ; preds = %b0
  ret i32 0
}

declare void @use.i32(i32)
