define i8 @f9() {
b0:
  %v64 = icmp sle i8 3, 3
  br i1 %v64, label %b12, label %b35

b35:                                              ; preds = %b0
  ret i8 0

b12:                                              ; preds = %b0
  ret i8 1
}
