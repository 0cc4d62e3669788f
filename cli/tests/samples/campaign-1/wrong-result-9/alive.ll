define i32 @src(i32 %v3) {
b0:
  %v10 = icmp slt i32 %v3, 0
  br i1 %v10, label %b5, label %b6

b5:                                               ; preds = %b0
  call void @use.i32(i32 0)
  ret i32 0

b6:                                               ; preds = %b0
  ret i32 0
}

declare void @use.i32(i32)

define i32 @tgt(i32 %v3) {
b0:
  %v10 = icmp ult i32 %v3, 0
  br i1 %v10, label %b5, label %b6

b5:                                               ; preds = %b0
  call void @use.i32(i32 0)
  ret i32 0

b6:                                               ; preds = %b0
  ret i32 0
}
