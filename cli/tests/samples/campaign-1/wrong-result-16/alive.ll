define i65 @src(i65 %v3) {
b0:
  %v19 = icmp slt i65 %v3, 0
  br i1 %v19, label %b8, label %b10

b8:                                               ; preds = %b0
  ret i65 0

b10:                                              ; preds = %b0
  %v59 = shl i64 0, -9223372036854775806
  %v60 = icmp ule i64 0, %v59
  br i1 %v60, label %b30, label %b32

b30:                                              ; preds = %b10
  ret i65 0

b32:                                              ; preds = %b10
  ret i65 0
}

define i65 @tgt(i65 %v3) {
b0:
  %v19 = icmp ult i65 %v3, 0
  br i1 %v19, label %b8, label %b10

b8:                                               ; preds = %b0
  ret i65 0

b10:                                              ; preds = %b0
  %v59 = shl i64 0, -9223372036854775806
  %v60 = icmp ule i64 0, %v59
  br i1 %v60, label %b30, label %b32

b30:                                              ; preds = %b10
  ret i65 0

b32:                                              ; preds = %b10
  ret i65 0
}
