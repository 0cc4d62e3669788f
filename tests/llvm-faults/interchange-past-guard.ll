; wrong-result: opt-22 -S -passes=loop-interchange -loop-interchange-profitabilities=ignore
; With %rows = 3 and %fill = false, the original returns 2, and the result 0.
@table = global [16 x [4 x i16]] zeroinitializer

define i64 @f(i64 noundef %rows, i1 noundef %fill) {
entry:
  br label %outer
outer:
  %row = phi i64 [ 0, %entry ], [ %next.row, %latch ]
  br i1 %fill, label %inner, label %latch
inner:
  %column = phi i64 [ 0, %outer ], [ %next.column, %inner ]
  %place = getelementptr [4 x i16], ptr @table, i64 %row, i64 %column
  store i16 1, ptr %place, align 2
  %next.column = add i64 %column, 1
  %more = icmp slt i64 %next.column, 4
  br i1 %more, label %inner, label %latch
latch:
  %next.row = add i64 %row, 1
  %done = icmp eq i64 %next.row, %rows
  br i1 %done, label %end, label %outer
end:
  ret i64 %row
}
