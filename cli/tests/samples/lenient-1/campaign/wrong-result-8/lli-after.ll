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

@drive.format = private constant [9 x i8] c"%s %lld\0A\00"
declare i32 @dprintf(i32, ptr, ...)
declare void @_Exit(i32) noreturn

define internal void @drive.print(ptr %name, i32 %label, i64 %number) {
  %length = call i32 (i32, ptr, ...) @dprintf(i32 1, ptr @drive.format, ptr %name, i64 %number, i32 %label)
  ret void
}

define internal void @drive.count() {
  %old = load i64, ptr @drive.calls_left
  %new = sub i64 %old, 1
  store i64 %new, ptr @drive.calls_left
  %is_last = icmp eq i64 %new, 0
  br i1 %is_last, label %halt, label %return
halt:
  call void @_Exit(i32 0)
  unreachable
return:
  ret void
}

@drive.calls_left = internal global i64 -1
@drive.label0 = private constant [8 x i8] c"use.i32\00"

define internal void @use.i32(i32 %a0) {
  %t1 = lshr i32 %a0, 0
  %t2 = sext i32 %t1 to i64
  call void @drive.print(ptr @drive.label0, i32 0, i64 %t2)
  call void @drive.count()
  ret void
}

@drive.label1 = private constant [7 x i8] c"result\00"

define i32 @drive() {
  %result = call i32 @f8()
  %t3 = lshr i32 %result, 0
  %t4 = sext i32 %t3 to i64
  call void @drive.print(ptr @drive.label1, i32 1, i64 %t4)
  ret i32 0
}
