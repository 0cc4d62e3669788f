; ModuleID = '<stdin>'
source_filename = "corpus.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

%struct.lexer = type { ptr, ptr, i32 }
%struct.buffer = type { ptr, i64, i64 }
%struct.node = type { ptr, ptr, ptr, ptr, i32 }
%struct.table = type { ptr, i32, i32 }
%struct.ring = type { [16 x i32], i32, i32 }
%struct.vector = type { double, double, double }
%struct.value = type { i32, %union.anon }
%union.anon = type { i64 }

@.str = private unnamed_addr constant [14 x i8] c"no such value\00", align 1
@crc_table = dso_local global [256 x i32] zeroinitializer, align 16
@error_count = dso_local global i32 0, align 4
@.str.1 = private unnamed_addr constant [11 x i8] c"bad opcode\00", align 1
@.str.2 = private unnamed_addr constant [14 x i8] c"out of memory\00", align 1
@.str.3 = private unnamed_addr constant [7 x i8] c"trying\00", align 1
@.str.4 = private unnamed_addr constant [15 x i8] c"too many tries\00", align 1
@.str.5 = private unnamed_addr constant [9 x i8] c"starting\00", align 1
@.str.6 = private unnamed_addr constant [8 x i8] c"started\00", align 1
@verbosity = dso_local global i32 0, align 4
@.str.7 = private unnamed_addr constant [14 x i8] c"out of bounds\00", align 1

; Function Attrs: nounwind uwtable
define dso_local ptr @skip_spaces(ptr noundef %0) #0 {
  br label %2

2:                                                ; preds = %13, %1
  %.0 = phi ptr [ %0, %1 ], [ %14, %13 ]
  %3 = load i8, ptr %.0, align 1, !tbaa !8
  %4 = sext i8 %3 to i32
  %5 = icmp eq i32 %4, 32
  br i1 %5, label %is_space.exit, label %6

6:                                                ; preds = %2
  %7 = icmp eq i32 %4, 9
  br i1 %7, label %is_space.exit, label %8

8:                                                ; preds = %6
  %9 = icmp eq i32 %4, 10
  br label %is_space.exit

is_space.exit:                                    ; preds = %2, %6, %8
  %10 = phi i1 [ true, %6 ], [ true, %2 ], [ %9, %8 ]
  %11 = zext i1 %10 to i32
  %12 = icmp ne i32 %11, 0
  br i1 %12, label %13, label %15

13:                                               ; preds = %is_space.exit
  %14 = getelementptr inbounds nuw i8, ptr %.0, i32 1
  br label %2, !llvm.loop !9

15:                                               ; preds = %is_space.exit
  ret ptr %.0
}

; Function Attrs: nounwind uwtable
define dso_local i32 @parse_integer(ptr noundef %0, ptr noundef %1) #0 {
  %3 = load i8, ptr %0, align 1, !tbaa !8
  %4 = sext i8 %3 to i32
  %5 = icmp eq i32 %4, 45
  br i1 %5, label %6, label %8

6:                                                ; preds = %2
  %7 = getelementptr inbounds nuw i8, ptr %0, i32 1
  br label %8

8:                                                ; preds = %6, %2
  %.014 = phi ptr [ %7, %6 ], [ %0, %2 ]
  %.012 = phi i32 [ 1, %6 ], [ 0, %2 ]
  %9 = load i8, ptr %.014, align 1, !tbaa !8
  %10 = sext i8 %9 to i32
  %11 = icmp sge i32 %10, 48
  br i1 %11, label %12, label %is_digit.exit

12:                                               ; preds = %8
  %13 = icmp sle i32 %10, 57
  br label %is_digit.exit

is_digit.exit:                                    ; preds = %8, %12
  %14 = phi i1 [ false, %8 ], [ %13, %12 ]
  %15 = zext i1 %14 to i32
  %16 = icmp ne i32 %15, 0
  br i1 %16, label %18, label %17

17:                                               ; preds = %is_digit.exit
  br label %47

18:                                               ; preds = %is_digit.exit
  br label %19

19:                                               ; preds = %38, %18
  %.1 = phi ptr [ %.014, %18 ], [ %39, %38 ]
  %.0 = phi i64 [ 0, %18 ], [ %37, %38 ]
  %20 = load i8, ptr %.1, align 1, !tbaa !8
  %21 = sext i8 %20 to i32
  %22 = icmp sge i32 %21, 48
  br i1 %22, label %23, label %is_digit.exit15

23:                                               ; preds = %19
  %24 = icmp sle i32 %21, 57
  br label %is_digit.exit15

is_digit.exit15:                                  ; preds = %19, %23
  %25 = phi i1 [ false, %19 ], [ %24, %23 ]
  %26 = zext i1 %25 to i32
  %27 = icmp ne i32 %26, 0
  br i1 %27, label %28, label %40

28:                                               ; preds = %is_digit.exit15
  %29 = icmp sgt i64 %.0, 100000000000000000
  br i1 %29, label %30, label %31

30:                                               ; preds = %28
  br label %47

31:                                               ; preds = %28
  %32 = mul nsw i64 %.0, 10
  %33 = load i8, ptr %.1, align 1, !tbaa !8
  %34 = sext i8 %33 to i32
  %35 = sub nsw i32 %34, 48
  %36 = sext i32 %35 to i64
  %37 = add nsw i64 %32, %36
  br label %38

38:                                               ; preds = %31
  %39 = getelementptr inbounds nuw i8, ptr %.1, i32 1
  br label %19, !llvm.loop !11

40:                                               ; preds = %is_digit.exit15
  %41 = icmp ne i32 %.012, 0
  br i1 %41, label %42, label %44

42:                                               ; preds = %40
  %43 = sub nsw i64 0, %.0
  br label %45

44:                                               ; preds = %40
  br label %45

45:                                               ; preds = %44, %42
  %46 = phi i64 [ %43, %42 ], [ %.0, %44 ]
  store i64 %46, ptr %1, align 8, !tbaa !12
  br label %47

47:                                               ; preds = %45, %30, %17
  %.013 = phi i32 [ 0, %30 ], [ 1, %45 ], [ 0, %17 ]
  ret i32 %.013
}

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.start.p0(ptr captures(none)) #1

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.end.p0(ptr captures(none)) #1

; Function Attrs: nounwind uwtable
define dso_local i32 @parse_hex_byte(ptr noundef %0) #0 {
  %2 = getelementptr inbounds i8, ptr %0, i64 0
  %3 = load i8, ptr %2, align 1, !tbaa !8
  %4 = zext i8 %3 to i32
  %5 = icmp sge i32 %4, 48
  br i1 %5, label %6, label %is_digit.exit.i

6:                                                ; preds = %1
  %7 = icmp sle i32 %4, 57
  br label %is_digit.exit.i

is_digit.exit.i:                                  ; preds = %6, %1
  %8 = phi i1 [ false, %1 ], [ %7, %6 ]
  %9 = zext i1 %8 to i32
  br i1 %8, label %10, label %12

10:                                               ; preds = %is_digit.exit.i
  %11 = sub nsw i32 %4, 48
  br label %hex_digit.exit

12:                                               ; preds = %is_digit.exit.i
  %13 = icmp sge i32 %4, 97
  br i1 %13, label %14, label %19

14:                                               ; preds = %12
  %15 = icmp sle i32 %4, 102
  br i1 %15, label %16, label %19

16:                                               ; preds = %14
  %17 = sub nsw i32 %4, 97
  %18 = add nsw i32 %17, 10
  br label %hex_digit.exit

19:                                               ; preds = %14, %12
  br label %hex_digit.exit

hex_digit.exit:                                   ; preds = %10, %16, %19
  %.0.i = phi i32 [ %11, %10 ], [ %18, %16 ], [ -1, %19 ]
  %20 = icmp slt i32 %.0.i, 0
  br i1 %20, label %21, label %22

21:                                               ; preds = %hex_digit.exit
  br label %48

22:                                               ; preds = %hex_digit.exit
  %23 = getelementptr inbounds i8, ptr %0, i64 1
  %24 = load i8, ptr %23, align 1, !tbaa !8
  %25 = zext i8 %24 to i32
  %26 = icmp sge i32 %25, 48
  br i1 %26, label %27, label %is_digit.exit.i6

27:                                               ; preds = %22
  %28 = icmp sle i32 %25, 57
  br label %is_digit.exit.i6

is_digit.exit.i6:                                 ; preds = %27, %22
  %29 = phi i1 [ false, %22 ], [ %28, %27 ]
  %30 = zext i1 %29 to i32
  br i1 %29, label %31, label %33

31:                                               ; preds = %is_digit.exit.i6
  %32 = sub nsw i32 %25, 48
  br label %hex_digit.exit8

33:                                               ; preds = %is_digit.exit.i6
  %34 = icmp sge i32 %25, 97
  br i1 %34, label %35, label %40

35:                                               ; preds = %33
  %36 = icmp sle i32 %25, 102
  br i1 %36, label %37, label %40

37:                                               ; preds = %35
  %38 = sub nsw i32 %25, 97
  %39 = add nsw i32 %38, 10
  br label %hex_digit.exit8

40:                                               ; preds = %35, %33
  br label %hex_digit.exit8

hex_digit.exit8:                                  ; preds = %31, %37, %40
  %.0.i7 = phi i32 [ %32, %31 ], [ %39, %37 ], [ -1, %40 ]
  %41 = icmp slt i32 %.0.i7, 0
  br i1 %41, label %42, label %43

42:                                               ; preds = %hex_digit.exit8
  br label %46

43:                                               ; preds = %hex_digit.exit8
  %44 = shl i32 %.0.i, 4
  %45 = or i32 %44, %.0.i7
  br label %46

46:                                               ; preds = %43, %42
  %47 = phi i32 [ -1, %42 ], [ %45, %43 ]
  br label %48

48:                                               ; preds = %46, %21
  %.0 = phi i32 [ -1, %21 ], [ %47, %46 ]
  ret i32 %.0
}

; Function Attrs: nounwind uwtable
define dso_local i32 @compare_without_case(ptr noundef %0, ptr noundef %1) #0 {
  br label %3

3:                                                ; preds = %29, %2
  %.07 = phi ptr [ %0, %2 ], [ %30, %29 ]
  %.0 = phi ptr [ %1, %2 ], [ %31, %29 ]
  %4 = load i8, ptr %.07, align 1, !tbaa !8
  %5 = zext i8 %4 to i32
  %6 = icmp ne i32 %5, 0
  br i1 %6, label %7, label %27

7:                                                ; preds = %3
  %8 = load i8, ptr %.07, align 1, !tbaa !8
  %9 = zext i8 %8 to i32
  %10 = icmp sge i32 %9, 65
  br i1 %10, label %11, label %15

11:                                               ; preds = %7
  %12 = icmp sle i32 %9, 90
  br i1 %12, label %13, label %15

13:                                               ; preds = %11
  %14 = add nsw i32 %9, 32
  br label %lower.exit

15:                                               ; preds = %11, %7
  br label %lower.exit

lower.exit:                                       ; preds = %13, %15
  %16 = phi i32 [ %14, %13 ], [ %9, %15 ]
  %17 = load i8, ptr %.0, align 1, !tbaa !8
  %18 = zext i8 %17 to i32
  %19 = icmp sge i32 %18, 65
  br i1 %19, label %20, label %24

20:                                               ; preds = %lower.exit
  %21 = icmp sle i32 %18, 90
  br i1 %21, label %22, label %24

22:                                               ; preds = %20
  %23 = add nsw i32 %18, 32
  br label %lower.exit8

24:                                               ; preds = %20, %lower.exit
  br label %lower.exit8

lower.exit8:                                      ; preds = %22, %24
  %25 = phi i32 [ %23, %22 ], [ %18, %24 ]
  %26 = icmp eq i32 %16, %25
  br label %27

27:                                               ; preds = %lower.exit8, %3
  %28 = phi i1 [ false, %3 ], [ %26, %lower.exit8 ]
  br i1 %28, label %29, label %32

29:                                               ; preds = %27
  %30 = getelementptr inbounds nuw i8, ptr %.07, i32 1
  %31 = getelementptr inbounds nuw i8, ptr %.0, i32 1
  br label %3, !llvm.loop !14

32:                                               ; preds = %27
  %33 = load i8, ptr %.07, align 1, !tbaa !8
  %34 = zext i8 %33 to i32
  %35 = icmp sge i32 %34, 65
  br i1 %35, label %36, label %40

36:                                               ; preds = %32
  %37 = icmp sle i32 %34, 90
  br i1 %37, label %38, label %40

38:                                               ; preds = %36
  %39 = add nsw i32 %34, 32
  br label %lower.exit9

40:                                               ; preds = %36, %32
  br label %lower.exit9

lower.exit9:                                      ; preds = %38, %40
  %41 = phi i32 [ %39, %38 ], [ %34, %40 ]
  %42 = load i8, ptr %.0, align 1, !tbaa !8
  %43 = zext i8 %42 to i32
  %44 = icmp sge i32 %43, 65
  br i1 %44, label %45, label %49

45:                                               ; preds = %lower.exit9
  %46 = icmp sle i32 %43, 90
  br i1 %46, label %47, label %49

47:                                               ; preds = %45
  %48 = add nsw i32 %43, 32
  br label %lower.exit10

49:                                               ; preds = %45, %lower.exit9
  br label %lower.exit10

lower.exit10:                                     ; preds = %47, %49
  %50 = phi i32 [ %48, %47 ], [ %43, %49 ]
  %51 = sub nsw i32 %41, %50
  ret i32 %51
}

; Function Attrs: nounwind uwtable
define dso_local i64 @count_words(ptr noundef %0) #0 {
  br label %2

2:                                                ; preds = %24, %1
  %.08 = phi ptr [ %0, %1 ], [ %25, %24 ]
  %.05 = phi i64 [ 0, %1 ], [ %.16, %24 ]
  %.0 = phi i32 [ 0, %1 ], [ %.1, %24 ]
  %3 = load i8, ptr %.08, align 1, !tbaa !8
  %4 = icmp ne i8 %3, 0
  br i1 %4, label %6, label %5

5:                                                ; preds = %2
  br label %26

6:                                                ; preds = %2
  %7 = load i8, ptr %.08, align 1, !tbaa !8
  %8 = sext i8 %7 to i32
  %9 = icmp eq i32 %8, 32
  br i1 %9, label %is_space.exit, label %10

10:                                               ; preds = %6
  %11 = icmp eq i32 %8, 9
  br i1 %11, label %is_space.exit, label %12

12:                                               ; preds = %10
  %13 = icmp eq i32 %8, 10
  br label %is_space.exit

is_space.exit:                                    ; preds = %6, %10, %12
  %14 = phi i1 [ true, %10 ], [ true, %6 ], [ %13, %12 ]
  %15 = zext i1 %14 to i32
  %16 = icmp ne i32 %15, 0
  br i1 %16, label %17, label %18

17:                                               ; preds = %is_space.exit
  br label %23

18:                                               ; preds = %is_space.exit
  %19 = icmp ne i32 %.0, 0
  br i1 %19, label %22, label %20

20:                                               ; preds = %18
  %21 = add i64 %.05, 1
  br label %22

22:                                               ; preds = %20, %18
  %.27 = phi i64 [ %.05, %18 ], [ %21, %20 ]
  %.2 = phi i32 [ %.0, %18 ], [ 1, %20 ]
  br label %23

23:                                               ; preds = %22, %17
  %.16 = phi i64 [ %.05, %17 ], [ %.27, %22 ]
  %.1 = phi i32 [ 0, %17 ], [ %.2, %22 ]
  br label %24

24:                                               ; preds = %23
  %25 = getelementptr inbounds nuw i8, ptr %.08, i32 1
  br label %2, !llvm.loop !15

26:                                               ; preds = %5
  ret i64 %.05
}

; Function Attrs: nounwind uwtable
define dso_local i32 @utf8_length(i8 noundef zeroext %0) #0 {
  %2 = zext i8 %0 to i32
  %3 = icmp slt i32 %2, 128
  br i1 %3, label %4, label %5

4:                                                ; preds = %1
  br label %28

5:                                                ; preds = %1
  %6 = zext i8 %0 to i32
  %7 = icmp slt i32 %6, 194
  br i1 %7, label %8, label %9

8:                                                ; preds = %5
  br label %28

9:                                                ; preds = %5
  %10 = zext i8 %0 to i32
  %11 = icmp sge i32 %10, 192
  br i1 %11, label %12, label %16

12:                                               ; preds = %9
  %13 = zext i8 %0 to i32
  %14 = icmp slt i32 %13, 224
  br i1 %14, label %15, label %16

15:                                               ; preds = %12
  br label %28

16:                                               ; preds = %12, %9
  %17 = zext i8 %0 to i32
  %18 = icmp sge i32 %17, 224
  br i1 %18, label %19, label %23

19:                                               ; preds = %16
  %20 = zext i8 %0 to i32
  %21 = icmp slt i32 %20, 240
  br i1 %21, label %22, label %23

22:                                               ; preds = %19
  br label %28

23:                                               ; preds = %19, %16
  %24 = zext i8 %0 to i32
  %25 = icmp slt i32 %24, 245
  %26 = zext i1 %25 to i64
  %27 = select i1 %25, i32 4, i32 0
  br label %28

28:                                               ; preds = %23, %22, %15, %8, %4
  %.0 = phi i32 [ 1, %4 ], [ 0, %8 ], [ 2, %15 ], [ 3, %22 ], [ %27, %23 ]
  ret i32 %.0
}

; Function Attrs: nounwind uwtable
define dso_local void @emit_escaped(ptr noundef %0, i64 noundef %1) #0 {
  br label %3

3:                                                ; preds = %28, %2
  %.011 = phi i64 [ 0, %2 ], [ %29, %28 ]
  %4 = icmp ult i64 %.011, %1
  br i1 %4, label %6, label %5

5:                                                ; preds = %3
  br label %30

6:                                                ; preds = %3
  %7 = getelementptr inbounds nuw i8, ptr %0, i64 %.011
  %8 = load i8, ptr %7, align 1, !tbaa !8
  %9 = zext i8 %8 to i32
  switch i32 %9, label %16 [
    i32 10, label %10
    i32 9, label %11
    i32 34, label %12
    i32 92, label %12
  ]

10:                                               ; preds = %6
  br label %16

11:                                               ; preds = %6
  br label %16

12:                                               ; preds = %6, %6
  %13 = getelementptr inbounds nuw i8, ptr %0, i64 %.011
  %14 = load i8, ptr %13, align 1, !tbaa !8
  %15 = zext i8 %14 to i32
  br label %16

16:                                               ; preds = %12, %11, %10, %6
  %.0 = phi i32 [ 0, %6 ], [ 110, %10 ], [ 116, %11 ], [ %15, %12 ]
  %17 = icmp ne i32 %.0, 0
  br i1 %17, label %18, label %19

18:                                               ; preds = %16
  call void @emit(i32 noundef 92)
  br label %19

19:                                               ; preds = %18, %16
  %20 = icmp ne i32 %.0, 0
  br i1 %20, label %21, label %22

21:                                               ; preds = %19
  br label %26

22:                                               ; preds = %19
  %23 = getelementptr inbounds nuw i8, ptr %0, i64 %.011
  %24 = load i8, ptr %23, align 1, !tbaa !8
  %25 = zext i8 %24 to i32
  br label %26

26:                                               ; preds = %22, %21
  %27 = phi i32 [ %.0, %21 ], [ %25, %22 ]
  call void @emit(i32 noundef %27)
  br label %28

28:                                               ; preds = %26
  %29 = add i64 %.011, 1
  br label %3, !llvm.loop !16

30:                                               ; preds = %5
  ret void
}

declare void @emit(i32 noundef) #2

; Function Attrs: nounwind uwtable
define dso_local void @emit_decimal(i32 noundef %0) #0 {
  %2 = alloca [10 x i8], align 1
  call void @llvm.lifetime.start.p0(ptr %2) #8
  br label %3

3:                                                ; preds = %10, %1
  %.05 = phi i32 [ %0, %1 ], [ %11, %10 ]
  %.0 = phi i32 [ 0, %1 ], [ %7, %10 ]
  %4 = urem i32 %.05, 10
  %5 = add i32 48, %4
  %6 = trunc i32 %5 to i8
  %7 = add nsw i32 %.0, 1
  %8 = sext i32 %.0 to i64
  %9 = getelementptr inbounds [10 x i8], ptr %2, i64 0, i64 %8
  store i8 %6, ptr %9, align 1, !tbaa !8
  br label %10

10:                                               ; preds = %3
  %11 = udiv i32 %.05, 10
  %12 = icmp ne i32 %11, 0
  br i1 %12, label %3, label %13, !llvm.loop !17

13:                                               ; preds = %10
  br label %14

14:                                               ; preds = %16, %13
  %.1 = phi i32 [ %7, %13 ], [ %17, %16 ]
  %15 = icmp sgt i32 %.1, 0
  br i1 %15, label %16, label %22

16:                                               ; preds = %14
  %17 = add nsw i32 %.1, -1
  %18 = sext i32 %17 to i64
  %19 = getelementptr inbounds [10 x i8], ptr %2, i64 0, i64 %18
  %20 = load i8, ptr %19, align 1, !tbaa !8
  %21 = sext i8 %20 to i32
  call void @emit(i32 noundef %21)
  br label %14, !llvm.loop !18

22:                                               ; preds = %14
  call void @llvm.lifetime.end.p0(ptr %2) #8
  ret void
}

; Function Attrs: nounwind uwtable
define dso_local i32 @next_token(ptr noundef %0) #0 {
  br label %2

2:                                                ; preds = %26, %1
  %3 = getelementptr inbounds nuw %struct.lexer, ptr %0, i32 0, i32 0
  %4 = load ptr, ptr %3, align 8, !tbaa !19
  %5 = load i8, ptr %4, align 1, !tbaa !8
  %6 = sext i8 %5 to i32
  %7 = icmp eq i32 %6, 32
  br i1 %7, label %is_space.exit, label %8

8:                                                ; preds = %2
  %9 = icmp eq i32 %6, 9
  br i1 %9, label %is_space.exit, label %10

10:                                               ; preds = %8
  %11 = icmp eq i32 %6, 10
  br label %is_space.exit

is_space.exit:                                    ; preds = %2, %8, %10
  %12 = phi i1 [ true, %8 ], [ true, %2 ], [ %11, %10 ]
  %13 = zext i1 %12 to i32
  %14 = icmp ne i32 %13, 0
  br i1 %14, label %15, label %30

15:                                               ; preds = %is_space.exit
  %16 = getelementptr inbounds nuw %struct.lexer, ptr %0, i32 0, i32 0
  %17 = load ptr, ptr %16, align 8, !tbaa !19
  %18 = load i8, ptr %17, align 1, !tbaa !8
  %19 = sext i8 %18 to i32
  %20 = icmp eq i32 %19, 10
  br i1 %20, label %21, label %25

21:                                               ; preds = %15
  %22 = getelementptr inbounds nuw %struct.lexer, ptr %0, i32 0, i32 2
  %23 = load i32, ptr %22, align 8, !tbaa !23
  %24 = add nsw i32 %23, 1
  store i32 %24, ptr %22, align 8, !tbaa !23
  br label %25

25:                                               ; preds = %21, %15
  br label %26

26:                                               ; preds = %25
  %27 = getelementptr inbounds nuw %struct.lexer, ptr %0, i32 0, i32 0
  %28 = load ptr, ptr %27, align 8, !tbaa !19
  %29 = getelementptr inbounds nuw i8, ptr %28, i32 1
  store ptr %29, ptr %27, align 8, !tbaa !19
  br label %2, !llvm.loop !24

30:                                               ; preds = %is_space.exit
  %31 = getelementptr inbounds nuw %struct.lexer, ptr %0, i32 0, i32 0
  %32 = load ptr, ptr %31, align 8, !tbaa !19
  %33 = getelementptr inbounds nuw %struct.lexer, ptr %0, i32 0, i32 1
  store ptr %32, ptr %33, align 8, !tbaa !25
  %34 = getelementptr inbounds nuw %struct.lexer, ptr %0, i32 0, i32 0
  %35 = load ptr, ptr %34, align 8, !tbaa !19
  %36 = load i8, ptr %35, align 1, !tbaa !8
  %37 = icmp ne i8 %36, 0
  br i1 %37, label %39, label %38

38:                                               ; preds = %30
  br label %93

39:                                               ; preds = %30
  %40 = getelementptr inbounds nuw %struct.lexer, ptr %0, i32 0, i32 0
  %41 = load ptr, ptr %40, align 8, !tbaa !19
  %42 = load i8, ptr %41, align 1, !tbaa !8
  %43 = sext i8 %42 to i32
  %44 = icmp sge i32 %43, 97
  br i1 %44, label %45, label %47

45:                                               ; preds = %39
  %46 = icmp sle i32 %43, 122
  br i1 %46, label %is_letter.exit, label %47

47:                                               ; preds = %45, %39
  %48 = icmp sge i32 %43, 65
  br i1 %48, label %49, label %51

49:                                               ; preds = %47
  %50 = icmp sle i32 %43, 90
  br i1 %50, label %is_letter.exit, label %51

51:                                               ; preds = %49, %47
  %52 = icmp eq i32 %43, 95
  br label %is_letter.exit

is_letter.exit:                                   ; preds = %45, %49, %51
  %53 = phi i1 [ true, %49 ], [ true, %45 ], [ %52, %51 ]
  %54 = zext i1 %53 to i32
  %55 = icmp ne i32 %54, 0
  br i1 %55, label %70, label %56

56:                                               ; preds = %is_letter.exit
  %57 = getelementptr inbounds nuw %struct.lexer, ptr %0, i32 0, i32 0
  %58 = load ptr, ptr %57, align 8, !tbaa !19
  %59 = getelementptr inbounds nuw i8, ptr %58, i32 1
  store ptr %59, ptr %57, align 8, !tbaa !19
  %60 = load i8, ptr %58, align 1, !tbaa !8
  %61 = sext i8 %60 to i32
  %62 = icmp sge i32 %61, 48
  br i1 %62, label %63, label %is_digit.exit

63:                                               ; preds = %56
  %64 = icmp sle i32 %61, 57
  br label %is_digit.exit

is_digit.exit:                                    ; preds = %56, %63
  %65 = phi i1 [ false, %56 ], [ %64, %63 ]
  %66 = zext i1 %65 to i32
  %67 = icmp ne i32 %66, 0
  %68 = zext i1 %67 to i64
  %69 = select i1 %67, i32 2, i32 3
  br label %93

70:                                               ; preds = %is_letter.exit
  br label %71

71:                                               ; preds = %88, %70
  %72 = getelementptr inbounds nuw %struct.lexer, ptr %0, i32 0, i32 0
  %73 = load ptr, ptr %72, align 8, !tbaa !19
  %74 = load i8, ptr %73, align 1, !tbaa !8
  %75 = sext i8 %74 to i32
  %76 = icmp sge i32 %75, 97
  br i1 %76, label %77, label %79

77:                                               ; preds = %71
  %78 = icmp sle i32 %75, 122
  br i1 %78, label %is_letter.exit11, label %79

79:                                               ; preds = %77, %71
  %80 = icmp sge i32 %75, 65
  br i1 %80, label %81, label %83

81:                                               ; preds = %79
  %82 = icmp sle i32 %75, 90
  br i1 %82, label %is_letter.exit11, label %83

83:                                               ; preds = %81, %79
  %84 = icmp eq i32 %75, 95
  br label %is_letter.exit11

is_letter.exit11:                                 ; preds = %77, %81, %83
  %85 = phi i1 [ true, %81 ], [ true, %77 ], [ %84, %83 ]
  %86 = zext i1 %85 to i32
  %87 = icmp ne i32 %86, 0
  br i1 %87, label %88, label %92

88:                                               ; preds = %is_letter.exit11
  %89 = getelementptr inbounds nuw %struct.lexer, ptr %0, i32 0, i32 0
  %90 = load ptr, ptr %89, align 8, !tbaa !19
  %91 = getelementptr inbounds nuw i8, ptr %90, i32 1
  store ptr %91, ptr %89, align 8, !tbaa !19
  br label %71, !llvm.loop !26

92:                                               ; preds = %is_letter.exit11
  br label %93

93:                                               ; preds = %92, %is_digit.exit, %38
  %.0 = phi i32 [ 1, %92 ], [ %69, %is_digit.exit ], [ 0, %38 ]
  ret i32 %.0
}

; Function Attrs: nounwind uwtable
define dso_local i32 @count_comments(ptr noundef %0) #0 {
  br label %2

2:                                                ; preds = %27, %1
  %.08 = phi i32 [ 0, %1 ], [ %.19, %27 ]
  %.07 = phi i32 [ 0, %1 ], [ %.1, %27 ]
  %.0 = phi ptr [ %0, %1 ], [ %3, %27 ]
  %3 = getelementptr inbounds nuw i8, ptr %.0, i32 1
  %4 = load i8, ptr %.0, align 1, !tbaa !8
  %5 = sext i8 %4 to i32
  %6 = icmp ne i32 %5, 0
  br i1 %6, label %8, label %7

7:                                                ; preds = %2
  br label %28

8:                                                ; preds = %2
  switch i32 %.08, label %27 [
    i32 0, label %9
    i32 1, label %13
    i32 2, label %17
    i32 3, label %21
  ]

9:                                                ; preds = %8
  %10 = icmp eq i32 %5, 47
  br i1 %10, label %11, label %12

11:                                               ; preds = %9
  br label %12

12:                                               ; preds = %11, %9
  %.210 = phi i32 [ 1, %11 ], [ %.08, %9 ]
  br label %27

13:                                               ; preds = %8
  %14 = icmp eq i32 %5, 42
  %15 = zext i1 %14 to i64
  %16 = select i1 %14, i32 2, i32 0
  br label %27

17:                                               ; preds = %8
  %18 = icmp eq i32 %5, 42
  br i1 %18, label %19, label %20

19:                                               ; preds = %17
  br label %20

20:                                               ; preds = %19, %17
  %.3 = phi i32 [ 3, %19 ], [ %.08, %17 ]
  br label %27

21:                                               ; preds = %8
  %22 = icmp eq i32 %5, 47
  br i1 %22, label %23, label %25

23:                                               ; preds = %21
  %24 = add nsw i32 %.07, 1
  br label %26

25:                                               ; preds = %21
  br label %26

26:                                               ; preds = %25, %23
  %.4 = phi i32 [ 0, %23 ], [ 2, %25 ]
  %.2 = phi i32 [ %24, %23 ], [ %.07, %25 ]
  br label %27

27:                                               ; preds = %26, %20, %13, %12, %8
  %.19 = phi i32 [ %.08, %8 ], [ %.210, %12 ], [ %16, %13 ], [ %.3, %20 ], [ %.4, %26 ]
  %.1 = phi i32 [ %.07, %8 ], [ %.07, %12 ], [ %.07, %13 ], [ %.07, %20 ], [ %.2, %26 ]
  br label %2, !llvm.loop !27

28:                                               ; preds = %7
  ret i32 %.07
}

; Function Attrs: nounwind uwtable
define dso_local i32 @push_byte(ptr noundef %0, i32 noundef %1) #0 {
  %3 = getelementptr inbounds nuw %struct.buffer, ptr %0, i32 0, i32 2
  %4 = load i64, ptr %3, align 8, !tbaa !28
  %5 = getelementptr inbounds nuw %struct.buffer, ptr %0, i32 0, i32 1
  %6 = load i64, ptr %5, align 8, !tbaa !30
  %7 = sub i64 %4, %6
  %8 = icmp uge i64 %7, 1
  br i1 %8, label %9, label %10

9:                                                ; preds = %2
  br label %reserve.exit

10:                                               ; preds = %2
  %11 = getelementptr inbounds nuw %struct.buffer, ptr %0, i32 0, i32 2
  %12 = load i64, ptr %11, align 8, !tbaa !28
  %13 = mul i64 %12, 2
  %14 = add i64 %13, 1
  %15 = call ptr @allocate(i64 noundef %14) #8
  %16 = icmp ne ptr %15, null
  br i1 %16, label %18, label %17

17:                                               ; preds = %10
  br label %28

18:                                               ; preds = %10
  %19 = load ptr, ptr %0, align 8, !tbaa !31
  %20 = getelementptr inbounds nuw %struct.buffer, ptr %0, i32 0, i32 1
  %21 = load i64, ptr %20, align 8, !tbaa !30
  call void @llvm.memcpy.p0.p0.i64(ptr align 1 %15, ptr align 1 %19, i64 %21, i1 false)
  %22 = load ptr, ptr %0, align 8, !tbaa !31
  call void @release(ptr noundef %22) #8
  store ptr %15, ptr %0, align 8, !tbaa !31
  %23 = getelementptr inbounds nuw %struct.buffer, ptr %0, i32 0, i32 2
  %24 = load i64, ptr %23, align 8, !tbaa !28
  %25 = mul i64 %24, 2
  %26 = add i64 %25, 1
  %27 = getelementptr inbounds nuw %struct.buffer, ptr %0, i32 0, i32 2
  store i64 %26, ptr %27, align 8, !tbaa !28
  br label %28

28:                                               ; preds = %18, %17
  %.1.i = phi i32 [ 0, %18 ], [ -1, %17 ]
  br label %reserve.exit

reserve.exit:                                     ; preds = %9, %28
  %.0.i = phi i32 [ 0, %9 ], [ %.1.i, %28 ]
  %29 = icmp slt i32 %.0.i, 0
  br i1 %29, label %30, label %31

30:                                               ; preds = %reserve.exit
  br label %39

31:                                               ; preds = %reserve.exit
  %32 = trunc i32 %1 to i8
  %33 = getelementptr inbounds nuw %struct.buffer, ptr %0, i32 0, i32 0
  %34 = load ptr, ptr %33, align 8, !tbaa !31
  %35 = getelementptr inbounds nuw %struct.buffer, ptr %0, i32 0, i32 1
  %36 = load i64, ptr %35, align 8, !tbaa !30
  %37 = add i64 %36, 1
  store i64 %37, ptr %35, align 8, !tbaa !30
  %38 = getelementptr inbounds nuw i8, ptr %34, i64 %36
  store i8 %32, ptr %38, align 1, !tbaa !8
  br label %39

39:                                               ; preds = %31, %30
  %.0 = phi i32 [ -1, %30 ], [ 0, %31 ]
  ret i32 %.0
}

; Function Attrs: nounwind uwtable
define dso_local i32 @sum_bytes(ptr noundef %0) #0 {
  br label %2

2:                                                ; preds = %17, %1
  %.06 = phi i32 [ 0, %1 ], [ %16, %17 ]
  %.0 = phi i64 [ 0, %1 ], [ %18, %17 ]
  %3 = getelementptr inbounds nuw %struct.buffer, ptr %0, i32 0, i32 1
  %4 = load i64, ptr %3, align 8, !tbaa !30
  %5 = icmp ult i64 %.0, %4
  br i1 %5, label %7, label %6

6:                                                ; preds = %2
  br label %19

7:                                                ; preds = %2
  %8 = getelementptr inbounds nuw %struct.buffer, ptr %0, i32 0, i32 1
  %9 = load i64, ptr %8, align 8, !tbaa !30
  %10 = icmp uge i64 %.0, %9
  br i1 %10, label %11, label %byte_at.exit

11:                                               ; preds = %7
  call void @fatal(ptr noundef @.str.7) #9
  unreachable

byte_at.exit:                                     ; preds = %7
  %12 = load ptr, ptr %0, align 8, !tbaa !31
  %13 = getelementptr inbounds nuw i8, ptr %12, i64 %.0
  %14 = load i8, ptr %13, align 1, !tbaa !8
  %15 = zext i8 %14 to i32
  %16 = add i32 %.06, %15
  br label %17

17:                                               ; preds = %byte_at.exit
  %18 = add i64 %.0, 1
  br label %2, !llvm.loop !32

19:                                               ; preds = %6
  ret i32 %.06
}

; Function Attrs: nounwind uwtable
define dso_local i32 @read_short(ptr noundef %0) #0 {
  %2 = getelementptr inbounds nuw %struct.buffer, ptr %0, i32 0, i32 1
  %3 = load i64, ptr %2, align 8, !tbaa !30
  %4 = icmp ult i64 %3, 2
  br i1 %4, label %5, label %6

5:                                                ; preds = %1
  br label %24

6:                                                ; preds = %1
  %7 = getelementptr inbounds nuw %struct.buffer, ptr %0, i32 0, i32 1
  %8 = load i64, ptr %7, align 8, !tbaa !30
  %9 = icmp uge i64 0, %8
  br i1 %9, label %10, label %byte_at.exit

10:                                               ; preds = %6
  call void @fatal(ptr noundef @.str.7) #9
  unreachable

byte_at.exit:                                     ; preds = %6
  %11 = load ptr, ptr %0, align 8, !tbaa !31
  %12 = load i8, ptr %11, align 1, !tbaa !8
  %13 = zext i8 %12 to i32
  %14 = getelementptr inbounds nuw %struct.buffer, ptr %0, i32 0, i32 1
  %15 = load i64, ptr %14, align 8, !tbaa !30
  %16 = icmp uge i64 1, %15
  br i1 %16, label %17, label %byte_at.exit3

17:                                               ; preds = %byte_at.exit
  call void @fatal(ptr noundef @.str.7) #9
  unreachable

byte_at.exit3:                                    ; preds = %byte_at.exit
  %18 = load ptr, ptr %0, align 8, !tbaa !31
  %19 = getelementptr inbounds nuw i8, ptr %18, i64 1
  %20 = load i8, ptr %19, align 1, !tbaa !8
  %21 = zext i8 %20 to i32
  %22 = shl i32 %21, 8
  %23 = or i32 %13, %22
  br label %24

24:                                               ; preds = %byte_at.exit3, %5
  %.0 = phi i32 [ -1, %5 ], [ %23, %byte_at.exit3 ]
  ret i32 %.0
}

; Function Attrs: nounwind uwtable
define dso_local ptr @reverse_list(ptr noundef %0) #0 {
  br label %2

2:                                                ; preds = %4, %1
  %.07 = phi ptr [ null, %1 ], [ %.0, %4 ]
  %.0 = phi ptr [ %0, %1 ], [ %6, %4 ]
  %3 = icmp ne ptr %.0, null
  br i1 %3, label %4, label %8

4:                                                ; preds = %2
  %5 = getelementptr inbounds nuw %struct.node, ptr %.0, i32 0, i32 0
  %6 = load ptr, ptr %5, align 8, !tbaa !33
  %7 = getelementptr inbounds nuw %struct.node, ptr %.0, i32 0, i32 0
  store ptr %.07, ptr %7, align 8, !tbaa !33
  br label %2, !llvm.loop !36

8:                                                ; preds = %2
  ret ptr %.07
}

; Function Attrs: nounwind uwtable
define dso_local ptr @key_of(ptr noundef %0, i32 noundef %1) #0 {
  br label %3

3:                                                ; preds = %10, %2
  %.05.i = phi ptr [ %0, %2 ], [ %11, %10 ]
  %4 = icmp ne ptr %.05.i, null
  br i1 %4, label %5, label %12

5:                                                ; preds = %3
  %6 = getelementptr inbounds nuw %struct.node, ptr %.05.i, i32 0, i32 4
  %7 = load i32, ptr %6, align 8, !tbaa !37
  %8 = icmp eq i32 %7, %1
  br i1 %8, label %9, label %10

9:                                                ; preds = %5
  br label %find.exit

10:                                               ; preds = %5
  %11 = load ptr, ptr %.05.i, align 8, !tbaa !33
  br label %3, !llvm.loop !38

12:                                               ; preds = %3
  br label %find.exit

find.exit:                                        ; preds = %9, %12
  %.0.i = phi ptr [ %.05.i, %9 ], [ null, %12 ]
  %13 = icmp ne ptr %.0.i, null
  br i1 %13, label %15, label %14

14:                                               ; preds = %find.exit
  call void @report(ptr noundef @.str)
  br label %15

15:                                               ; preds = %14, %find.exit
  %16 = icmp ne ptr %.0.i, null
  br i1 %16, label %17, label %20

17:                                               ; preds = %15
  %18 = getelementptr inbounds nuw %struct.node, ptr %.0.i, i32 0, i32 3
  %19 = load ptr, ptr %18, align 8, !tbaa !39
  br label %21

20:                                               ; preds = %15
  br label %21

21:                                               ; preds = %20, %17
  %22 = phi ptr [ %19, %17 ], [ null, %20 ]
  ret ptr %22
}

declare void @report(ptr noundef) #2

; Function Attrs: nounwind uwtable
define dso_local void @remove_all(ptr noundef %0, i32 noundef %1) #0 {
  br label %3

3:                                                ; preds = %14, %11, %2
  %.0 = phi ptr [ %0, %2 ], [ %13, %11 ], [ %.0, %14 ]
  %4 = load ptr, ptr %.0, align 8, !tbaa !40
  %5 = icmp ne ptr %4, null
  br i1 %5, label %6, label %19

6:                                                ; preds = %3
  %7 = load ptr, ptr %.0, align 8, !tbaa !40
  %8 = getelementptr inbounds nuw %struct.node, ptr %7, i32 0, i32 4
  %9 = load i32, ptr %8, align 8, !tbaa !37
  %10 = icmp ne i32 %9, %1
  br i1 %10, label %11, label %14

11:                                               ; preds = %6
  %12 = load ptr, ptr %.0, align 8, !tbaa !40
  %13 = getelementptr inbounds nuw %struct.node, ptr %12, i32 0, i32 0
  br label %3, !llvm.loop !41

14:                                               ; preds = %6
  %15 = load ptr, ptr %.0, align 8, !tbaa !40
  %16 = load ptr, ptr %.0, align 8, !tbaa !40
  %17 = getelementptr inbounds nuw %struct.node, ptr %16, i32 0, i32 0
  %18 = load ptr, ptr %17, align 8, !tbaa !33
  store ptr %18, ptr %.0, align 8, !tbaa !40
  call void @release(ptr noundef %15)
  br label %3, !llvm.loop !41

19:                                               ; preds = %3
  ret void
}

declare void @release(ptr noundef) #2

; Function Attrs: nounwind uwtable
define dso_local ptr @search_tree(ptr noundef %0, ptr noundef %1) #0 {
  br label %3

3:                                                ; preds = %23, %2
  %.0 = phi ptr [ %0, %2 ], [ %24, %23 ]
  %4 = icmp ne ptr %.0, null
  br i1 %4, label %5, label %10

5:                                                ; preds = %3
  %6 = getelementptr inbounds nuw %struct.node, ptr %.0, i32 0, i32 3
  %7 = load ptr, ptr %6, align 8, !tbaa !39
  %8 = call i32 @compare_keys(ptr noundef %1, ptr noundef %7) #10
  %9 = icmp ne i32 %8, 0
  br label %10

10:                                               ; preds = %5, %3
  %11 = phi i1 [ false, %3 ], [ %9, %5 ]
  br i1 %11, label %12, label %25

12:                                               ; preds = %10
  %13 = getelementptr inbounds nuw %struct.node, ptr %.0, i32 0, i32 3
  %14 = load ptr, ptr %13, align 8, !tbaa !39
  %15 = call i32 @compare_keys(ptr noundef %1, ptr noundef %14) #10
  %16 = icmp slt i32 %15, 0
  br i1 %16, label %17, label %20

17:                                               ; preds = %12
  %18 = getelementptr inbounds nuw %struct.node, ptr %.0, i32 0, i32 1
  %19 = load ptr, ptr %18, align 8, !tbaa !42
  br label %23

20:                                               ; preds = %12
  %21 = getelementptr inbounds nuw %struct.node, ptr %.0, i32 0, i32 2
  %22 = load ptr, ptr %21, align 8, !tbaa !43
  br label %23

23:                                               ; preds = %20, %17
  %24 = phi ptr [ %19, %17 ], [ %22, %20 ]
  br label %3, !llvm.loop !44

25:                                               ; preds = %10
  ret ptr %.0
}

; Function Attrs: nounwind willreturn memory(read)
declare i32 @compare_keys(ptr noundef, ptr noundef) #3

; Function Attrs: nounwind uwtable
define dso_local i32 @tree_height(ptr noundef %0) #0 {
  %2 = icmp ne ptr %0, null
  br i1 %2, label %4, label %3

3:                                                ; preds = %1
  br label %17

4:                                                ; preds = %1
  %5 = getelementptr inbounds nuw %struct.node, ptr %0, i32 0, i32 1
  %6 = load ptr, ptr %5, align 8, !tbaa !42
  %7 = call i32 @tree_height(ptr noundef %6)
  %8 = getelementptr inbounds nuw %struct.node, ptr %0, i32 0, i32 2
  %9 = load ptr, ptr %8, align 8, !tbaa !43
  %10 = call i32 @tree_height(ptr noundef %9)
  %11 = icmp sgt i32 %7, %10
  br i1 %11, label %12, label %13

12:                                               ; preds = %4
  br label %14

13:                                               ; preds = %4
  br label %14

14:                                               ; preds = %13, %12
  %15 = phi i32 [ %7, %12 ], [ %10, %13 ]
  %16 = add nsw i32 1, %15
  br label %17

17:                                               ; preds = %14, %3
  %.0 = phi i32 [ %16, %14 ], [ 0, %3 ]
  ret i32 %.0
}

; Function Attrs: nounwind uwtable
define dso_local i32 @insert(ptr noundef %0, i32 noundef %1, i32 noundef %2) #0 {
  %4 = getelementptr inbounds nuw %struct.table, ptr %0, i32 0, i32 0
  %5 = load ptr, ptr %4, align 8, !tbaa !45
  %6 = getelementptr inbounds nuw %struct.table, ptr %0, i32 0, i32 1
  %7 = load i32, ptr %6, align 8, !tbaa !49
  %8 = and i32 %1, %7
  %9 = zext i32 %8 to i64
  %10 = getelementptr inbounds nuw ptr, ptr %5, i64 %9
  %11 = load ptr, ptr %10, align 8, !tbaa !40
  br label %12

12:                                               ; preds = %19, %3
  %.05.i = phi ptr [ %11, %3 ], [ %20, %19 ]
  %13 = icmp ne ptr %.05.i, null
  br i1 %13, label %14, label %21

14:                                               ; preds = %12
  %15 = getelementptr inbounds nuw %struct.node, ptr %.05.i, i32 0, i32 4
  %16 = load i32, ptr %15, align 8, !tbaa !37
  %17 = icmp eq i32 %16, %2
  br i1 %17, label %18, label %19

18:                                               ; preds = %14
  br label %find.exit

19:                                               ; preds = %14
  %20 = load ptr, ptr %.05.i, align 8, !tbaa !33
  br label %12, !llvm.loop !38

21:                                               ; preds = %12
  br label %find.exit

find.exit:                                        ; preds = %18, %21
  %.0.i = phi ptr [ %.05.i, %18 ], [ null, %21 ]
  %22 = icmp ne ptr %.0.i, null
  br i1 %22, label %23, label %24

23:                                               ; preds = %find.exit
  br label %54

24:                                               ; preds = %find.exit
  %25 = call ptr @allocate(i64 noundef 40)
  %26 = icmp ne ptr %25, null
  br i1 %26, label %28, label %27

27:                                               ; preds = %24
  br label %53

28:                                               ; preds = %24
  call void @llvm.memset.p0.i64(ptr align 8 %25, i8 0, i64 40, i1 false)
  %29 = getelementptr inbounds nuw %struct.node, ptr %25, i32 0, i32 4
  store i32 %2, ptr %29, align 8, !tbaa !37
  %30 = getelementptr inbounds nuw %struct.table, ptr %0, i32 0, i32 0
  %31 = load ptr, ptr %30, align 8, !tbaa !45
  %32 = getelementptr inbounds nuw %struct.table, ptr %0, i32 0, i32 1
  %33 = load i32, ptr %32, align 8, !tbaa !49
  %34 = and i32 %1, %33
  %35 = zext i32 %34 to i64
  %36 = getelementptr inbounds nuw ptr, ptr %31, i64 %35
  %37 = load ptr, ptr %36, align 8, !tbaa !40
  %38 = getelementptr inbounds nuw %struct.node, ptr %25, i32 0, i32 0
  store ptr %37, ptr %38, align 8, !tbaa !33
  %39 = getelementptr inbounds nuw %struct.table, ptr %0, i32 0, i32 0
  %40 = load ptr, ptr %39, align 8, !tbaa !45
  %41 = getelementptr inbounds nuw %struct.table, ptr %0, i32 0, i32 1
  %42 = load i32, ptr %41, align 8, !tbaa !49
  %43 = and i32 %1, %42
  %44 = zext i32 %43 to i64
  %45 = getelementptr inbounds nuw ptr, ptr %40, i64 %44
  store ptr %25, ptr %45, align 8, !tbaa !40
  %46 = getelementptr inbounds nuw %struct.table, ptr %0, i32 0, i32 2
  %47 = load i32, ptr %46, align 4, !tbaa !50
  %48 = add i32 %47, 1
  store i32 %48, ptr %46, align 4, !tbaa !50
  %49 = getelementptr inbounds nuw %struct.table, ptr %0, i32 0, i32 1
  %50 = load i32, ptr %49, align 8, !tbaa !49
  %51 = icmp ugt i32 %48, %50
  %52 = zext i1 %51 to i32
  br label %53

53:                                               ; preds = %28, %27
  %.1 = phi i32 [ %52, %28 ], [ -1, %27 ]
  br label %54

54:                                               ; preds = %53, %23
  %.0 = phi i32 [ 0, %23 ], [ %.1, %53 ]
  ret i32 %.0
}

declare ptr @allocate(i64 noundef) #2

; Function Attrs: nocallback nofree nounwind willreturn memory(argmem: write)
declare void @llvm.memset.p0.i64(ptr writeonly captures(none), i8, i64, i1 immarg) #4

; Function Attrs: nounwind uwtable
define dso_local i32 @ring_push(ptr noundef %0, i32 noundef %1) #0 {
  %3 = getelementptr inbounds nuw %struct.ring, ptr %0, i32 0, i32 2
  %4 = load i32, ptr %3, align 4, !tbaa !51
  %5 = getelementptr inbounds nuw %struct.ring, ptr %0, i32 0, i32 1
  %6 = load i32, ptr %5, align 4, !tbaa !53
  %7 = sub i32 %4, %6
  %8 = icmp eq i32 %7, 16
  br i1 %8, label %9, label %10

9:                                                ; preds = %2
  br label %20

10:                                               ; preds = %2
  %11 = getelementptr inbounds nuw %struct.ring, ptr %0, i32 0, i32 0
  %12 = getelementptr inbounds nuw %struct.ring, ptr %0, i32 0, i32 2
  %13 = load i32, ptr %12, align 4, !tbaa !51
  %14 = urem i32 %13, 16
  %15 = zext i32 %14 to i64
  %16 = getelementptr inbounds nuw [16 x i32], ptr %11, i64 0, i64 %15
  store i32 %1, ptr %16, align 4, !tbaa !4
  %17 = getelementptr inbounds nuw %struct.ring, ptr %0, i32 0, i32 2
  %18 = load i32, ptr %17, align 4, !tbaa !51
  %19 = add i32 %18, 1
  store i32 %19, ptr %17, align 4, !tbaa !51
  br label %20

20:                                               ; preds = %10, %9
  %.0 = phi i32 [ 0, %9 ], [ 1, %10 ]
  ret i32 %.0
}

; Function Attrs: nounwind uwtable
define dso_local i32 @binary_search(ptr noundef %0, i32 noundef %1, i32 noundef %2) #0 {
  %4 = sub nsw i32 %1, 1
  br label %5

5:                                                ; preds = %30, %3
  %.019 = phi i32 [ 0, %3 ], [ %.120, %30 ]
  %.017 = phi i32 [ %4, %3 ], [ %.118, %30 ]
  %.016 = phi i32 [ 0, %3 ], [ %.1, %30 ]
  %.0 = phi i32 [ 0, %3 ], [ %14, %30 ]
  %6 = icmp ne i32 %.016, 0
  br i1 %6, label %9, label %7

7:                                                ; preds = %5
  %8 = icmp sle i32 %.019, %.017
  br label %9

9:                                                ; preds = %7, %5
  %10 = phi i1 [ false, %5 ], [ %8, %7 ]
  br i1 %10, label %11, label %31

11:                                               ; preds = %9
  %12 = sub nsw i32 %.017, %.019
  %13 = sdiv i32 %12, 2
  %14 = add nsw i32 %.019, %13
  %15 = sext i32 %14 to i64
  %16 = getelementptr inbounds i32, ptr %0, i64 %15
  %17 = load i32, ptr %16, align 4, !tbaa !4
  %18 = icmp eq i32 %17, %2
  br i1 %18, label %19, label %20

19:                                               ; preds = %11
  br label %30

20:                                               ; preds = %11
  %21 = sext i32 %14 to i64
  %22 = getelementptr inbounds i32, ptr %0, i64 %21
  %23 = load i32, ptr %22, align 4, !tbaa !4
  %24 = icmp slt i32 %23, %2
  br i1 %24, label %25, label %27

25:                                               ; preds = %20
  %26 = add nsw i32 %14, 1
  br label %29

27:                                               ; preds = %20
  %28 = sub nsw i32 %14, 1
  br label %29

29:                                               ; preds = %27, %25
  %.221 = phi i32 [ %26, %25 ], [ %.019, %27 ]
  %.2 = phi i32 [ %.017, %25 ], [ %28, %27 ]
  br label %30

30:                                               ; preds = %29, %19
  %.120 = phi i32 [ %.019, %19 ], [ %.221, %29 ]
  %.118 = phi i32 [ %.017, %19 ], [ %.2, %29 ]
  %.1 = phi i32 [ 1, %19 ], [ %.016, %29 ]
  br label %5, !llvm.loop !54

31:                                               ; preds = %9
  %32 = icmp ne i32 %.016, 0
  br i1 %32, label %33, label %34

33:                                               ; preds = %31
  br label %35

34:                                               ; preds = %31
  br label %35

35:                                               ; preds = %34, %33
  %36 = phi i32 [ %.0, %33 ], [ -1, %34 ]
  ret i32 %36
}

; Function Attrs: nounwind uwtable
define dso_local void @insertion_sort(ptr noundef %0, i32 noundef %1) #0 {
  br label %3

3:                                                ; preds = %32, %2
  %.017 = phi i32 [ 1, %2 ], [ %33, %32 ]
  %4 = icmp slt i32 %.017, %1
  br i1 %4, label %6, label %5

5:                                                ; preds = %3
  br label %34

6:                                                ; preds = %3
  %7 = sext i32 %.017 to i64
  %8 = getelementptr inbounds i32, ptr %0, i64 %7
  %9 = load i32, ptr %8, align 4, !tbaa !4
  br label %10

10:                                               ; preds = %27, %6
  %.0 = phi i32 [ %.017, %6 ], [ %28, %27 ]
  %11 = icmp sgt i32 %.0, 0
  br i1 %11, label %12, label %18

12:                                               ; preds = %10
  %13 = sub nsw i32 %.0, 1
  %14 = sext i32 %13 to i64
  %15 = getelementptr inbounds i32, ptr %0, i64 %14
  %16 = load i32, ptr %15, align 4, !tbaa !4
  %17 = icmp sgt i32 %16, %9
  br label %18

18:                                               ; preds = %12, %10
  %19 = phi i1 [ false, %10 ], [ %17, %12 ]
  br i1 %19, label %20, label %29

20:                                               ; preds = %18
  %21 = sub nsw i32 %.0, 1
  %22 = sext i32 %21 to i64
  %23 = getelementptr inbounds i32, ptr %0, i64 %22
  %24 = load i32, ptr %23, align 4, !tbaa !4
  %25 = sext i32 %.0 to i64
  %26 = getelementptr inbounds i32, ptr %0, i64 %25
  store i32 %24, ptr %26, align 4, !tbaa !4
  br label %27

27:                                               ; preds = %20
  %28 = add nsw i32 %.0, -1
  br label %10, !llvm.loop !55

29:                                               ; preds = %18
  %30 = sext i32 %.0 to i64
  %31 = getelementptr inbounds i32, ptr %0, i64 %30
  store i32 %9, ptr %31, align 4, !tbaa !4
  br label %32

32:                                               ; preds = %29
  %33 = add nsw i32 %.017, 1
  br label %3, !llvm.loop !56

34:                                               ; preds = %5
  ret void
}

; Function Attrs: nounwind uwtable
define dso_local void @sift_down(ptr noundef %0, i64 noundef %1, i64 noundef %2) #0 {
  br label %4

4:                                                ; preds = %37, %3
  %.0 = phi i64 [ %2, %3 ], [ %.1, %37 ]
  %5 = mul i64 2, %.0
  %6 = add i64 %5, 1
  %7 = icmp ult i64 %6, %1
  br i1 %7, label %8, label %38

8:                                                ; preds = %4
  %9 = mul i64 2, %.0
  %10 = add i64 %9, 1
  %11 = add i64 %10, 1
  %12 = icmp ult i64 %11, %1
  br i1 %12, label %13, label %22

13:                                               ; preds = %8
  %14 = add i64 %10, 1
  %15 = getelementptr inbounds nuw i64, ptr %0, i64 %14
  %16 = load i64, ptr %15, align 8, !tbaa !12
  %17 = getelementptr inbounds nuw i64, ptr %0, i64 %10
  %18 = load i64, ptr %17, align 8, !tbaa !12
  %19 = icmp sgt i64 %16, %18
  br i1 %19, label %20, label %22

20:                                               ; preds = %13
  %21 = add i64 %10, 1
  br label %22

22:                                               ; preds = %20, %13, %8
  %.025 = phi i64 [ %21, %20 ], [ %10, %13 ], [ %10, %8 ]
  %23 = getelementptr inbounds nuw i64, ptr %0, i64 %.0
  %24 = load i64, ptr %23, align 8, !tbaa !12
  %25 = getelementptr inbounds nuw i64, ptr %0, i64 %.025
  %26 = load i64, ptr %25, align 8, !tbaa !12
  %27 = icmp sge i64 %24, %26
  br i1 %27, label %28, label %29

28:                                               ; preds = %22
  br label %36

29:                                               ; preds = %22
  %30 = getelementptr inbounds nuw i64, ptr %0, i64 %.0
  %31 = load i64, ptr %30, align 8, !tbaa !12
  %32 = getelementptr inbounds nuw i64, ptr %0, i64 %.025
  %33 = load i64, ptr %32, align 8, !tbaa !12
  %34 = getelementptr inbounds nuw i64, ptr %0, i64 %.0
  store i64 %33, ptr %34, align 8, !tbaa !12
  %35 = getelementptr inbounds nuw i64, ptr %0, i64 %.025
  store i64 %31, ptr %35, align 8, !tbaa !12
  br label %36

36:                                               ; preds = %29, %28
  %.024 = phi i32 [ 3, %28 ], [ 0, %29 ]
  %.1 = phi i64 [ %.0, %28 ], [ %.025, %29 ]
  switch i32 %.024, label %39 [
    i32 0, label %37
    i32 3, label %38
  ]

37:                                               ; preds = %36
  br label %4, !llvm.loop !57

38:                                               ; preds = %36, %4
  ret void

39:                                               ; preds = %36
  unreachable
}

; Function Attrs: nounwind uwtable
define dso_local void @make_crc_table() #0 {
  br label %1

1:                                                ; preds = %23, %0
  %.011 = phi i32 [ 0, %0 ], [ %24, %23 ]
  %2 = icmp ult i32 %.011, 256
  br i1 %2, label %4, label %3

3:                                                ; preds = %1
  br label %25

4:                                                ; preds = %1
  br label %5

5:                                                ; preds = %18, %4
  %.010 = phi i32 [ %.011, %4 ], [ %17, %18 ]
  %.0 = phi i32 [ 0, %4 ], [ %19, %18 ]
  %6 = icmp slt i32 %.0, 8
  br i1 %6, label %8, label %7

7:                                                ; preds = %5
  br label %20

8:                                                ; preds = %5
  %9 = and i32 %.010, 1
  %10 = icmp ne i32 %9, 0
  br i1 %10, label %11, label %14

11:                                               ; preds = %8
  %12 = lshr i32 %.010, 1
  %13 = xor i32 -306674912, %12
  br label %16

14:                                               ; preds = %8
  %15 = lshr i32 %.010, 1
  br label %16

16:                                               ; preds = %14, %11
  %17 = phi i32 [ %13, %11 ], [ %15, %14 ]
  br label %18

18:                                               ; preds = %16
  %19 = add nsw i32 %.0, 1
  br label %5, !llvm.loop !58

20:                                               ; preds = %7
  %21 = zext i32 %.011 to i64
  %22 = getelementptr inbounds nuw [256 x i32], ptr @crc_table, i64 0, i64 %21
  store i32 %.010, ptr %22, align 4, !tbaa !4
  br label %23

23:                                               ; preds = %20
  %24 = add i32 %.011, 1
  br label %1, !llvm.loop !59

25:                                               ; preds = %3
  ret void
}

; Function Attrs: nounwind uwtable
define dso_local i32 @crc(ptr noundef %0, i64 noundef %1) #0 {
  br label %3

3:                                                ; preds = %6, %2
  %.05 = phi ptr [ %0, %2 ], [ %7, %6 ]
  %.04 = phi i64 [ %1, %2 ], [ %4, %6 ]
  %.0 = phi i32 [ -1, %2 ], [ %16, %6 ]
  %4 = add i64 %.04, -1
  %5 = icmp ne i64 %.04, 0
  br i1 %5, label %6, label %17

6:                                                ; preds = %3
  %7 = getelementptr inbounds nuw i8, ptr %.05, i32 1
  %8 = load i8, ptr %.05, align 1, !tbaa !8
  %9 = zext i8 %8 to i32
  %10 = xor i32 %.0, %9
  %11 = and i32 %10, 255
  %12 = zext i32 %11 to i64
  %13 = getelementptr inbounds nuw [256 x i32], ptr @crc_table, i64 0, i64 %12
  %14 = load i32, ptr %13, align 4, !tbaa !4
  %15 = lshr i32 %.0, 8
  %16 = xor i32 %14, %15
  br label %3, !llvm.loop !60

17:                                               ; preds = %3
  %18 = xor i32 %.0, -1
  ret i32 %18
}

; Function Attrs: nounwind uwtable
define dso_local i32 @mix_words(ptr noundef %0, i32 noundef %1, i32 noundef %2) #0 {
  br label %4

4:                                                ; preds = %17, %3
  %.09 = phi i32 [ %2, %3 ], [ %16, %17 ]
  %.0 = phi i32 [ 0, %3 ], [ %18, %17 ]
  %5 = icmp slt i32 %.0, %1
  br i1 %5, label %7, label %6

6:                                                ; preds = %4
  br label %19

7:                                                ; preds = %4
  %8 = sext i32 %.0 to i64
  %9 = getelementptr inbounds i32, ptr %0, i64 %8
  %10 = load i32, ptr %9, align 4, !tbaa !4
  %11 = xor i32 %.09, %10
  %12 = shl i32 %11, 13
  %13 = lshr i32 %11, 19
  %14 = or i32 %12, %13
  %15 = or i32 %2, 1
  %16 = add i32 %14, %15
  br label %17

17:                                               ; preds = %7
  %18 = add nsw i32 %.0, 1
  br label %4, !llvm.loop !61

19:                                               ; preds = %6
  %20 = lshr i32 %.09, 16
  %21 = xor i32 %.09, %20
  ret i32 %21
}

; Function Attrs: nounwind uwtable
define dso_local i64 @gcd(i64 noundef %0, i64 noundef %1) #0 {
  br label %3

3:                                                ; preds = %5, %2
  %.06 = phi i64 [ %1, %2 ], [ %6, %5 ]
  %.0 = phi i64 [ %0, %2 ], [ %.06, %5 ]
  %4 = icmp ne i64 %.06, 0
  br i1 %4, label %5, label %7

5:                                                ; preds = %3
  %6 = urem i64 %.0, %.06
  br label %3, !llvm.loop !62

7:                                                ; preds = %3
  ret i64 %.0
}

; Function Attrs: nounwind uwtable
define dso_local i32 @read_varint(ptr noundef %0, ptr noundef %1) #0 {
  br label %3

3:                                                ; preds = %24, %2
  %.014 = phi i64 [ 0, %2 ], [ %15, %24 ]
  %.013 = phi i32 [ 0, %2 ], [ %25, %24 ]
  %.012 = phi i32 [ 0, %2 ], [ %16, %24 ]
  %4 = icmp slt i32 %.013, 64
  br i1 %4, label %6, label %5

5:                                                ; preds = %3
  br label %26

6:                                                ; preds = %3
  %7 = sext i32 %.012 to i64
  %8 = getelementptr inbounds i8, ptr %0, i64 %7
  %9 = load i8, ptr %8, align 1, !tbaa !8
  %10 = zext i8 %9 to i32
  %11 = and i32 %10, 127
  %12 = sext i32 %11 to i64
  %13 = zext i32 %.013 to i64
  %14 = shl i64 %12, %13
  %15 = or i64 %.014, %14
  %16 = add nsw i32 %.012, 1
  %17 = sext i32 %.012 to i64
  %18 = getelementptr inbounds i8, ptr %0, i64 %17
  %19 = load i8, ptr %18, align 1, !tbaa !8
  %20 = zext i8 %19 to i32
  %21 = icmp slt i32 %20, 128
  br i1 %21, label %22, label %23

22:                                               ; preds = %6
  store i64 %15, ptr %1, align 8, !tbaa !12
  br label %26

23:                                               ; preds = %6
  br label %24

24:                                               ; preds = %23
  %25 = add nsw i32 %.013, 7
  br label %3, !llvm.loop !63

26:                                               ; preds = %22, %5
  %.015 = phi i32 [ %16, %22 ], [ undef, %5 ]
  %.0 = phi i32 [ 1, %22 ], [ 2, %5 ]
  switch i32 %.0, label %28 [
    i32 2, label %27
  ]

27:                                               ; preds = %26
  br label %28

28:                                               ; preds = %27, %26
  %.1 = phi i32 [ %.015, %26 ], [ -1, %27 ]
  ret i32 %.1
}

; Function Attrs: nounwind uwtable
define dso_local i32 @days_in_month(i32 noundef %0, i32 noundef %1) #0 {
  %3 = icmp slt i32 %1, 1
  br i1 %3, label %6, label %4

4:                                                ; preds = %2
  %5 = icmp sgt i32 %1, 12
  br i1 %5, label %6, label %7

6:                                                ; preds = %4, %2
  br label %37

7:                                                ; preds = %4
  %8 = srem i32 %0, 4
  %9 = icmp eq i32 %8, 0
  br i1 %9, label %10, label %18

10:                                               ; preds = %7
  %11 = srem i32 %0, 100
  %12 = icmp ne i32 %11, 0
  br i1 %12, label %16, label %13

13:                                               ; preds = %10
  %14 = srem i32 %0, 400
  %15 = icmp eq i32 %14, 0
  br label %16

16:                                               ; preds = %13, %10
  %17 = phi i1 [ true, %10 ], [ %15, %13 ]
  br label %18

18:                                               ; preds = %16, %7
  %19 = phi i1 [ false, %7 ], [ %17, %16 ]
  %20 = zext i1 %19 to i32
  %21 = icmp eq i32 %1, 2
  br i1 %21, label %22, label %24

22:                                               ; preds = %18
  %23 = add nsw i32 28, %20
  br label %36

24:                                               ; preds = %18
  %25 = icmp sgt i32 %1, 0
  br i1 %25, label %26, label %31

26:                                               ; preds = %24
  %27 = icmp slt i32 %1, 8
  br i1 %27, label %28, label %31

28:                                               ; preds = %26
  %29 = srem i32 %1, 2
  %30 = add nsw i32 30, %29
  br label %34

31:                                               ; preds = %26, %24
  %32 = srem i32 %1, 2
  %33 = sub nsw i32 31, %32
  br label %34

34:                                               ; preds = %31, %28
  %35 = phi i32 [ %30, %28 ], [ %33, %31 ]
  br label %36

36:                                               ; preds = %34, %22
  %.1 = phi i32 [ %23, %22 ], [ %35, %34 ]
  br label %37

37:                                               ; preds = %36, %6
  %.0 = phi i32 [ 0, %6 ], [ %.1, %36 ]
  ret i32 %.0
}

; Function Attrs: nounwind uwtable
define dso_local i32 @record_size(i32 noundef %0, i32 noundef %1) #0 {
  %3 = mul nsw i32 3, 4
  %4 = add nsw i32 12, %3
  %5 = add nsw i32 %0, 8
  %6 = sub nsw i32 %5, 1
  %7 = and i32 %6, -8
  %8 = add nsw i32 %4, %7
  %9 = icmp ne i32 %1, 0
  br i1 %9, label %10, label %14

10:                                               ; preds = %2
  %11 = add nsw i32 %8, 64
  %12 = sub nsw i32 %11, 1
  %13 = and i32 %12, -64
  br label %15

14:                                               ; preds = %2
  br label %15

15:                                               ; preds = %14, %10
  %16 = phi i32 [ %13, %10 ], [ %8, %14 ]
  ret i32 %16
}

; Function Attrs: nounwind uwtable
define dso_local i32 @checked_total(ptr noundef %0, i32 noundef %1, ptr noundef %2) #0 {
  br label %4

4:                                                ; preds = %20, %3
  %.011 = phi i32 [ 0, %3 ], [ %18, %20 ]
  %.010 = phi i32 [ 0, %3 ], [ %19, %20 ]
  %.0 = phi i32 [ 0, %3 ], [ %21, %20 ]
  %5 = icmp slt i32 %.0, %1
  br i1 %5, label %6, label %9

6:                                                ; preds = %4
  %7 = icmp ne i32 %.010, 0
  %8 = xor i1 %7, true
  br label %9

9:                                                ; preds = %6, %4
  %10 = phi i1 [ false, %4 ], [ %8, %6 ]
  br i1 %10, label %12, label %11

11:                                               ; preds = %9
  br label %22

12:                                               ; preds = %9
  %13 = sext i32 %.0 to i64
  %14 = getelementptr inbounds i32, ptr %0, i64 %13
  %15 = load i32, ptr %14, align 4, !tbaa !4
  %16 = call { i32, i1 } @llvm.sadd.with.overflow.i32(i32 %.011, i32 %15)
  %17 = extractvalue { i32, i1 } %16, 1
  %18 = extractvalue { i32, i1 } %16, 0
  %19 = zext i1 %17 to i32
  br label %20

20:                                               ; preds = %12
  %21 = add nsw i32 %.0, 1
  br label %4, !llvm.loop !64

22:                                               ; preds = %11
  %23 = icmp ne i32 %.010, 0
  br i1 %23, label %24, label %27

24:                                               ; preds = %22
  %25 = load i32, ptr @error_count, align 4, !tbaa !4
  %26 = add nsw i32 %25, 1
  store i32 %26, ptr @error_count, align 4, !tbaa !4
  br label %28

27:                                               ; preds = %22
  store i32 %.011, ptr %2, align 4, !tbaa !4
  br label %28

28:                                               ; preds = %27, %24
  %29 = icmp ne i32 %.010, 0
  %30 = xor i1 %29, true
  %31 = zext i1 %30 to i32
  ret i32 %31
}

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare { i32, i1 } @llvm.sadd.with.overflow.i32(i32, i32) #5

; Function Attrs: nounwind uwtable
define dso_local void @brighten(ptr noundef %0, i32 noundef %1, i32 noundef %2, i32 noundef %3, i32 noundef %4) #0 {
  br label %6

6:                                                ; preds = %39, %5
  %.014 = phi i32 [ 0, %5 ], [ %40, %39 ]
  %7 = icmp slt i32 %.014, %2
  br i1 %7, label %9, label %8

8:                                                ; preds = %6
  br label %41

9:                                                ; preds = %6
  br label %10

10:                                               ; preds = %36, %9
  %.0 = phi i32 [ 0, %9 ], [ %37, %36 ]
  %11 = icmp slt i32 %.0, %1
  br i1 %11, label %13, label %12

12:                                               ; preds = %10
  br label %38

13:                                               ; preds = %10
  %14 = mul nsw i32 %.014, %3
  %15 = add nsw i32 %14, %.0
  %16 = sext i32 %15 to i64
  %17 = getelementptr inbounds i8, ptr %0, i64 %16
  %18 = load i8, ptr %17, align 1, !tbaa !8
  %19 = zext i8 %18 to i32
  %20 = mul nsw i32 %4, 2
  %21 = add nsw i32 %19, %20
  %22 = icmp slt i32 %21, 0
  br i1 %22, label %23, label %24

23:                                               ; preds = %13
  br label %clamp.exit

24:                                               ; preds = %13
  %25 = icmp sgt i32 %21, 255
  br i1 %25, label %26, label %27

26:                                               ; preds = %24
  br label %28

27:                                               ; preds = %24
  br label %28

28:                                               ; preds = %27, %26
  %29 = phi i32 [ 255, %26 ], [ %21, %27 ]
  br label %clamp.exit

clamp.exit:                                       ; preds = %23, %28
  %30 = phi i32 [ 0, %23 ], [ %29, %28 ]
  %31 = trunc i32 %30 to i8
  %32 = mul nsw i32 %.014, %3
  %33 = add nsw i32 %32, %.0
  %34 = sext i32 %33 to i64
  %35 = getelementptr inbounds i8, ptr %0, i64 %34
  store i8 %31, ptr %35, align 1, !tbaa !8
  br label %36

36:                                               ; preds = %clamp.exit
  %37 = add nsw i32 %.0, 1
  br label %10, !llvm.loop !65

38:                                               ; preds = %12
  br label %39

39:                                               ; preds = %38
  %40 = add nsw i32 %.014, 1
  br label %6, !llvm.loop !66

41:                                               ; preds = %8
  ret void
}

; Function Attrs: nounwind uwtable
define dso_local void @histogram(ptr noundef %0, i32 noundef %1, ptr noalias noundef %2, ptr noalias noundef %3) #0 {
  br label %5

5:                                                ; preds = %20, %4
  %.0 = phi i32 [ 0, %4 ], [ %21, %20 ]
  %6 = icmp slt i32 %.0, %1
  br i1 %6, label %8, label %7

7:                                                ; preds = %5
  br label %22

8:                                                ; preds = %5
  %9 = sext i32 %.0 to i64
  %10 = getelementptr inbounds i8, ptr %0, i64 %9
  %11 = load i8, ptr %10, align 1, !tbaa !8
  %12 = zext i8 %11 to i32
  %13 = load i32, ptr %3, align 4, !tbaa !4
  %14 = and i32 %13, 7
  %15 = ashr i32 %12, %14
  %16 = sext i32 %15 to i64
  %17 = getelementptr inbounds i32, ptr %2, i64 %16
  %18 = load i32, ptr %17, align 4, !tbaa !4
  %19 = add i32 %18, 1
  store i32 %19, ptr %17, align 4, !tbaa !4
  br label %20

20:                                               ; preds = %8
  %21 = add nsw i32 %.0, 1
  br label %5, !llvm.loop !67

22:                                               ; preds = %7
  ret void
}

; Function Attrs: nounwind uwtable
define dso_local i32 @largest(ptr noundef %0, i32 noundef %1) #0 {
  %3 = getelementptr inbounds i32, ptr %0, i64 0
  %4 = load i32, ptr %3, align 4, !tbaa !4
  br label %5

5:                                                ; preds = %19, %2
  %.012 = phi i32 [ %4, %2 ], [ %.113, %19 ]
  %.011 = phi i32 [ 0, %2 ], [ %.1, %19 ]
  %.0 = phi i32 [ 1, %2 ], [ %20, %19 ]
  %6 = icmp slt i32 %.0, %1
  br i1 %6, label %8, label %7

7:                                                ; preds = %5
  br label %21

8:                                                ; preds = %5
  %9 = sext i32 %.0 to i64
  %10 = getelementptr inbounds i32, ptr %0, i64 %9
  %11 = load i32, ptr %10, align 4, !tbaa !4
  %12 = icmp sgt i32 %11, %.012
  br i1 %12, label %13, label %18

13:                                               ; preds = %8
  %14 = sext i32 %.0 to i64
  %15 = getelementptr inbounds i32, ptr %0, i64 %14
  %16 = load i32, ptr %15, align 4, !tbaa !4
  %17 = add nsw i32 %.011, 1
  br label %18

18:                                               ; preds = %13, %8
  %.113 = phi i32 [ %16, %13 ], [ %.012, %8 ]
  %.1 = phi i32 [ %17, %13 ], [ %.011, %8 ]
  br label %19

19:                                               ; preds = %18
  %20 = add nsw i32 %.0, 1
  br label %5, !llvm.loop !68

21:                                               ; preds = %7
  ret i32 %.012
}

; Function Attrs: nounwind uwtable
define dso_local double @dot(ptr noundef %0, ptr noundef %1, i32 noundef %2) #0 {
  br label %4

4:                                                ; preds = %15, %3
  %.08 = phi double [ 0.000000e+00, %3 ], [ %14, %15 ]
  %.0 = phi i32 [ 0, %3 ], [ %16, %15 ]
  %5 = icmp slt i32 %.0, %2
  br i1 %5, label %7, label %6

6:                                                ; preds = %4
  br label %17

7:                                                ; preds = %4
  %8 = sext i32 %.0 to i64
  %9 = getelementptr inbounds double, ptr %0, i64 %8
  %10 = load double, ptr %9, align 8, !tbaa !69
  %11 = sext i32 %.0 to i64
  %12 = getelementptr inbounds double, ptr %1, i64 %11
  %13 = load double, ptr %12, align 8, !tbaa !69
  %14 = call double @llvm.fmuladd.f64(double %10, double %13, double %.08)
  br label %15

15:                                               ; preds = %7
  %16 = add nsw i32 %.0, 1
  br label %4, !llvm.loop !71

17:                                               ; preds = %6
  ret double %.08
}

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare double @llvm.fmuladd.f64(double, double, double) #5

; Function Attrs: nounwind uwtable
define dso_local void @rescale(ptr noundef %0, i32 noundef %1, float noundef %2, float noundef %3) #0 {
  br label %5

5:                                                ; preds = %17, %4
  %.0 = phi i32 [ 0, %4 ], [ %18, %17 ]
  %6 = icmp slt i32 %.0, %1
  br i1 %6, label %8, label %7

7:                                                ; preds = %5
  br label %19

8:                                                ; preds = %5
  %9 = sext i32 %.0 to i64
  %10 = getelementptr inbounds float, ptr %0, i64 %9
  %11 = load float, ptr %10, align 4, !tbaa !72
  %12 = fsub float %11, %2
  %13 = fsub float %3, %2
  %14 = fdiv float %12, %13
  %15 = sext i32 %.0 to i64
  %16 = getelementptr inbounds float, ptr %0, i64 %15
  store float %14, ptr %16, align 4, !tbaa !72
  br label %17

17:                                               ; preds = %8
  %18 = add nsw i32 %.0, 1
  br label %5, !llvm.loop !74

19:                                               ; preds = %7
  ret void
}

; Function Attrs: nounwind uwtable
define dso_local void @cross(ptr noalias noundef %0, ptr noundef %1, ptr noundef %2) #0 {
  %4 = getelementptr inbounds nuw %struct.vector, ptr %1, i32 0, i32 1
  %5 = load double, ptr %4, align 8, !tbaa !75
  %6 = getelementptr inbounds nuw %struct.vector, ptr %2, i32 0, i32 2
  %7 = load double, ptr %6, align 8, !tbaa !77
  %8 = getelementptr inbounds nuw %struct.vector, ptr %1, i32 0, i32 2
  %9 = load double, ptr %8, align 8, !tbaa !77
  %10 = getelementptr inbounds nuw %struct.vector, ptr %2, i32 0, i32 1
  %11 = load double, ptr %10, align 8, !tbaa !75
  %12 = fmul double %9, %11
  %13 = fneg double %12
  %14 = call double @llvm.fmuladd.f64(double %5, double %7, double %13)
  %15 = getelementptr inbounds nuw %struct.vector, ptr %0, i32 0, i32 0
  store double %14, ptr %15, align 8, !tbaa !78
  %16 = getelementptr inbounds nuw %struct.vector, ptr %1, i32 0, i32 2
  %17 = load double, ptr %16, align 8, !tbaa !77
  %18 = getelementptr inbounds nuw %struct.vector, ptr %2, i32 0, i32 0
  %19 = load double, ptr %18, align 8, !tbaa !78
  %20 = getelementptr inbounds nuw %struct.vector, ptr %1, i32 0, i32 0
  %21 = load double, ptr %20, align 8, !tbaa !78
  %22 = getelementptr inbounds nuw %struct.vector, ptr %2, i32 0, i32 2
  %23 = load double, ptr %22, align 8, !tbaa !77
  %24 = fmul double %21, %23
  %25 = fneg double %24
  %26 = call double @llvm.fmuladd.f64(double %17, double %19, double %25)
  %27 = getelementptr inbounds nuw %struct.vector, ptr %0, i32 0, i32 1
  store double %26, ptr %27, align 8, !tbaa !75
  %28 = getelementptr inbounds nuw %struct.vector, ptr %1, i32 0, i32 0
  %29 = load double, ptr %28, align 8, !tbaa !78
  %30 = getelementptr inbounds nuw %struct.vector, ptr %2, i32 0, i32 1
  %31 = load double, ptr %30, align 8, !tbaa !75
  %32 = getelementptr inbounds nuw %struct.vector, ptr %1, i32 0, i32 1
  %33 = load double, ptr %32, align 8, !tbaa !75
  %34 = getelementptr inbounds nuw %struct.vector, ptr %2, i32 0, i32 0
  %35 = load double, ptr %34, align 8, !tbaa !78
  %36 = fmul double %33, %35
  %37 = fneg double %36
  %38 = call double @llvm.fmuladd.f64(double %29, double %31, double %37)
  %39 = getelementptr inbounds nuw %struct.vector, ptr %0, i32 0, i32 2
  store double %38, ptr %39, align 8, !tbaa !77
  ret void
}

; Function Attrs: nounwind uwtable
define dso_local i32 @escape_time(double noundef %0, double noundef %1, i32 noundef %2) #0 {
  br label %4

4:                                                ; preds = %19, %3
  %.017 = phi double [ 0.000000e+00, %3 ], [ %18, %19 ]
  %.016 = phi i32 [ 0, %3 ], [ %20, %19 ]
  %.0 = phi double [ 0.000000e+00, %3 ], [ %16, %19 ]
  %5 = icmp slt i32 %.016, %2
  br i1 %5, label %6, label %10

6:                                                ; preds = %4
  %7 = fmul double %.017, %.017
  %8 = call double @llvm.fmuladd.f64(double %.0, double %.0, double %7)
  %9 = fcmp ole double %8, 4.000000e+00
  br label %10

10:                                               ; preds = %6, %4
  %11 = phi i1 [ false, %4 ], [ %9, %6 ]
  br i1 %11, label %12, label %21

12:                                               ; preds = %10
  %13 = fmul double %.017, %.017
  %14 = fneg double %13
  %15 = call double @llvm.fmuladd.f64(double %.0, double %.0, double %14)
  %16 = fadd double %15, %0
  %17 = fmul double 2.000000e+00, %.0
  %18 = call double @llvm.fmuladd.f64(double %17, double %.017, double %1)
  br label %19

19:                                               ; preds = %12
  %20 = add nsw i32 %.016, 1
  br label %4, !llvm.loop !79

21:                                               ; preds = %10
  ret i32 %.016
}

; Function Attrs: nounwind uwtable
define dso_local double @mean_of_positive(ptr noundef %0, i32 noundef %1) #0 {
  br label %3

3:                                                ; preds = %18, %2
  %.012 = phi double [ 0.000000e+00, %2 ], [ %.113, %18 ]
  %.011 = phi i32 [ 0, %2 ], [ %.1, %18 ]
  %.0 = phi i32 [ 0, %2 ], [ %19, %18 ]
  %4 = icmp slt i32 %.0, %1
  br i1 %4, label %6, label %5

5:                                                ; preds = %3
  br label %20

6:                                                ; preds = %3
  %7 = sext i32 %.0 to i64
  %8 = getelementptr inbounds double, ptr %0, i64 %7
  %9 = load double, ptr %8, align 8, !tbaa !69
  %10 = fcmp ogt double %9, 0.000000e+00
  br i1 %10, label %11, label %17

11:                                               ; preds = %6
  %12 = sext i32 %.0 to i64
  %13 = getelementptr inbounds double, ptr %0, i64 %12
  %14 = load double, ptr %13, align 8, !tbaa !69
  %15 = fadd double %.012, %14
  %16 = add nsw i32 %.011, 1
  br label %17

17:                                               ; preds = %11, %6
  %.113 = phi double [ %15, %11 ], [ %.012, %6 ]
  %.1 = phi i32 [ %16, %11 ], [ %.011, %6 ]
  br label %18

18:                                               ; preds = %17
  %19 = add nsw i32 %.0, 1
  br label %3, !llvm.loop !80

20:                                               ; preds = %5
  %21 = icmp ne i32 %.011, 0
  br i1 %21, label %22, label %25

22:                                               ; preds = %20
  %23 = sitofp i32 %.011 to double
  %24 = fdiv double %.012, %23
  br label %26

25:                                               ; preds = %20
  br label %26

26:                                               ; preds = %25, %22
  %27 = phi double [ %24, %22 ], [ 0.000000e+00, %25 ]
  ret double %27
}

; Function Attrs: nounwind uwtable
define dso_local i32 @to_sample(float noundef %0) #0 {
  %2 = fcmp olt float %0, -1.000000e+00
  br i1 %2, label %5, label %3

3:                                                ; preds = %1
  %4 = fcmp ogt float %0, 1.000000e+00
  br label %5

5:                                                ; preds = %3, %1
  %6 = phi i1 [ true, %1 ], [ %4, %3 ]
  %7 = zext i1 %6 to i32
  %8 = icmp ne i32 %7, 0
  br i1 %8, label %9, label %12

9:                                                ; preds = %5
  %10 = load i32, ptr @error_count, align 4, !tbaa !4
  %11 = add nsw i32 %10, 1
  store i32 %11, ptr @error_count, align 4, !tbaa !4
  br label %12

12:                                               ; preds = %9, %5
  %13 = icmp ne i32 %7, 0
  br i1 %13, label %14, label %15

14:                                               ; preds = %12
  br label %18

15:                                               ; preds = %12
  %16 = fmul float %0, 3.276700e+04
  %17 = fptosi float %16 to i32
  br label %18

18:                                               ; preds = %15, %14
  %19 = phi i32 [ 0, %14 ], [ %17, %15 ]
  ret i32 %19
}

; Function Attrs: nounwind uwtable
define dso_local i32 @add_values(ptr noundef %0, ptr noundef %1, ptr noundef %2) #0 {
  %4 = getelementptr inbounds nuw %struct.value, ptr %1, i32 0, i32 0
  %5 = load i32, ptr %4, align 8, !tbaa !81
  %6 = icmp eq i32 %5, 1
  br i1 %6, label %7, label %19

7:                                                ; preds = %3
  %8 = getelementptr inbounds nuw %struct.value, ptr %2, i32 0, i32 0
  %9 = load i32, ptr %8, align 8, !tbaa !81
  %10 = icmp eq i32 %9, 1
  br i1 %10, label %11, label %19

11:                                               ; preds = %7
  %12 = getelementptr inbounds nuw %struct.value, ptr %0, i32 0, i32 0
  store i32 1, ptr %12, align 8, !tbaa !81
  %13 = getelementptr inbounds nuw %struct.value, ptr %1, i32 0, i32 1
  %14 = load i64, ptr %13, align 8, !tbaa !8
  %15 = getelementptr inbounds nuw %struct.value, ptr %2, i32 0, i32 1
  %16 = load i64, ptr %15, align 8, !tbaa !8
  %17 = add nsw i64 %14, %16
  %18 = getelementptr inbounds nuw %struct.value, ptr %0, i32 0, i32 1
  store i64 %17, ptr %18, align 8, !tbaa !8
  br label %55

19:                                               ; preds = %7, %3
  %20 = load i32, ptr %1, align 8, !tbaa !81
  %21 = icmp eq i32 %20, 1
  br i1 %21, label %22, label %26

22:                                               ; preds = %19
  %23 = getelementptr inbounds nuw %struct.value, ptr %1, i32 0, i32 1
  %24 = load i64, ptr %23, align 8, !tbaa !8
  %25 = sitofp i64 %24 to double
  br label %to_real.exit

26:                                               ; preds = %19
  %27 = load i32, ptr %1, align 8, !tbaa !81
  %28 = icmp eq i32 %27, 2
  br i1 %28, label %29, label %32

29:                                               ; preds = %26
  %30 = getelementptr inbounds nuw %struct.value, ptr %1, i32 0, i32 1
  %31 = load double, ptr %30, align 8, !tbaa !8
  br label %to_real.exit

32:                                               ; preds = %26
  br label %to_real.exit

to_real.exit:                                     ; preds = %22, %29, %32
  %.014 = phi double [ %25, %22 ], [ %31, %29 ], [ undef, %32 ]
  %.0.i = phi i32 [ 1, %22 ], [ 1, %29 ], [ 0, %32 ]
  %33 = icmp ne i32 %.0.i, 0
  br i1 %33, label %34, label %53

34:                                               ; preds = %to_real.exit
  %35 = load i32, ptr %2, align 8, !tbaa !81
  %36 = icmp eq i32 %35, 1
  br i1 %36, label %37, label %41

37:                                               ; preds = %34
  %38 = getelementptr inbounds nuw %struct.value, ptr %2, i32 0, i32 1
  %39 = load i64, ptr %38, align 8, !tbaa !8
  %40 = sitofp i64 %39 to double
  br label %to_real.exit11

41:                                               ; preds = %34
  %42 = load i32, ptr %2, align 8, !tbaa !81
  %43 = icmp eq i32 %42, 2
  br i1 %43, label %44, label %47

44:                                               ; preds = %41
  %45 = getelementptr inbounds nuw %struct.value, ptr %2, i32 0, i32 1
  %46 = load double, ptr %45, align 8, !tbaa !8
  br label %to_real.exit11

47:                                               ; preds = %41
  br label %to_real.exit11

to_real.exit11:                                   ; preds = %37, %44, %47
  %.013 = phi double [ %40, %37 ], [ %46, %44 ], [ undef, %47 ]
  %.0.i10 = phi i32 [ 1, %37 ], [ 1, %44 ], [ 0, %47 ]
  %48 = icmp ne i32 %.0.i10, 0
  br i1 %48, label %49, label %53

49:                                               ; preds = %to_real.exit11
  %50 = getelementptr inbounds nuw %struct.value, ptr %0, i32 0, i32 0
  store i32 2, ptr %50, align 8, !tbaa !81
  %51 = fadd double %.014, %.013
  %52 = getelementptr inbounds nuw %struct.value, ptr %0, i32 0, i32 1
  store double %51, ptr %52, align 8, !tbaa !8
  br label %54

53:                                               ; preds = %to_real.exit11, %to_real.exit
  br label %56

54:                                               ; preds = %49
  br label %55

55:                                               ; preds = %54, %11
  br label %56

56:                                               ; preds = %55, %53
  %.0 = phi i32 [ 1, %55 ], [ 0, %53 ]
  ret i32 %.0
}

; Function Attrs: nounwind uwtable
define dso_local i64 @interpret(ptr noundef %0, ptr noundef %1) #0 {
  br label %3

3:                                                ; preds = %44, %2
  %.017 = phi ptr [ %1, %2 ], [ %.118, %44 ]
  %.015 = phi i32 [ 0, %2 ], [ %.116, %44 ]
  %.0 = phi i32 [ 1, %2 ], [ %.1, %44 ]
  %4 = icmp ne i32 %.0, 0
  br i1 %4, label %6, label %5

5:                                                ; preds = %3
  br label %45

6:                                                ; preds = %3
  %7 = add nsw i32 %.015, 1
  %8 = sext i32 %.015 to i64
  %9 = getelementptr inbounds i8, ptr %0, i64 %8
  %10 = load i8, ptr %9, align 1, !tbaa !8
  %11 = zext i8 %10 to i32
  switch i32 %11, label %43 [
    i32 0, label %12
    i32 1, label %19
    i32 2, label %26
    i32 3, label %29
    i32 4, label %42
  ]

12:                                               ; preds = %6
  %13 = add nsw i32 %7, 1
  %14 = sext i32 %7 to i64
  %15 = getelementptr inbounds i8, ptr %0, i64 %14
  %16 = load i8, ptr %15, align 1, !tbaa !8
  %17 = zext i8 %16 to i64
  %18 = getelementptr inbounds nuw i64, ptr %.017, i32 1
  store i64 %17, ptr %18, align 8, !tbaa !12
  br label %44

19:                                               ; preds = %6
  %20 = getelementptr inbounds i64, ptr %.017, i64 0
  %21 = load i64, ptr %20, align 8, !tbaa !12
  %22 = getelementptr inbounds i64, ptr %.017, i64 -1
  %23 = load i64, ptr %22, align 8, !tbaa !12
  %24 = add nsw i64 %23, %21
  store i64 %24, ptr %22, align 8, !tbaa !12
  %25 = getelementptr inbounds i64, ptr %.017, i32 -1
  br label %44

26:                                               ; preds = %6
  %27 = load i64, ptr %.017, align 8, !tbaa !12
  %28 = sub nsw i64 0, %27
  store i64 %28, ptr %.017, align 8, !tbaa !12
  br label %44

29:                                               ; preds = %6
  %30 = getelementptr inbounds i64, ptr %.017, i32 -1
  %31 = load i64, ptr %.017, align 8, !tbaa !12
  %32 = icmp ne i64 %31, 0
  br i1 %32, label %33, label %35

33:                                               ; preds = %29
  %34 = add nsw i32 %7, 1
  br label %40

35:                                               ; preds = %29
  %36 = sext i32 %7 to i64
  %37 = getelementptr inbounds i8, ptr %0, i64 %36
  %38 = load i8, ptr %37, align 1, !tbaa !8
  %39 = zext i8 %38 to i32
  br label %40

40:                                               ; preds = %35, %33
  %41 = phi i32 [ %34, %33 ], [ %39, %35 ]
  br label %44

42:                                               ; preds = %6
  br label %44

43:                                               ; preds = %6
  call void @fatal(ptr noundef @.str.1) #11
  unreachable

44:                                               ; preds = %42, %40, %26, %19, %12
  %.118 = phi ptr [ %18, %12 ], [ %25, %19 ], [ %.017, %26 ], [ %30, %40 ], [ %.017, %42 ]
  %.116 = phi i32 [ %13, %12 ], [ %7, %19 ], [ %7, %26 ], [ %41, %40 ], [ %7, %42 ]
  %.1 = phi i32 [ %.0, %12 ], [ %.0, %19 ], [ %.0, %26 ], [ %.0, %40 ], [ 0, %42 ]
  br label %3, !llvm.loop !83

45:                                               ; preds = %5
  %46 = load i64, ptr %.017, align 8, !tbaa !12
  ret i64 %46
}

; Function Attrs: noreturn
declare void @fatal(ptr noundef) #6

; Function Attrs: nounwind uwtable
define dso_local i32 @open_pair(ptr noundef %0, ptr noundef %1) #0 {
  %3 = call ptr @allocate(i64 noundef 64)
  store ptr %3, ptr %0, align 8, !tbaa !84
  %4 = icmp ne ptr %3, null
  br i1 %4, label %6, label %5

5:                                                ; preds = %2
  br label %6

6:                                                ; preds = %5, %2
  %.0 = phi i32 [ 0, %2 ], [ -1, %5 ]
  %7 = icmp eq i32 %.0, 0
  br i1 %7, label %8, label %12

8:                                                ; preds = %6
  %9 = call ptr @allocate(i64 noundef 128)
  store ptr %9, ptr %1, align 8, !tbaa !84
  %10 = icmp ne ptr %9, null
  br i1 %10, label %12, label %11

11:                                               ; preds = %8
  br label %12

12:                                               ; preds = %11, %8, %6
  %.1 = phi i32 [ %.0, %8 ], [ -2, %11 ], [ %.0, %6 ]
  %13 = icmp eq i32 %.1, -2
  br i1 %13, label %14, label %16

14:                                               ; preds = %12
  %15 = load ptr, ptr %0, align 8, !tbaa !84
  call void @release(ptr noundef %15)
  br label %16

16:                                               ; preds = %14, %12
  %17 = icmp ne i32 %.1, 0
  br i1 %17, label %18, label %19

18:                                               ; preds = %16
  call void @report(ptr noundef @.str.2) #8
  br label %19

19:                                               ; preds = %18, %16
  ret i32 %.1
}

; Function Attrs: nounwind uwtable
define dso_local i32 @retry(ptr noundef %0, ptr noundef %1, i8 noundef zeroext %2) #0 {
  br label %4

4:                                                ; preds = %21, %3
  %.010 = phi i32 [ 0, %3 ], [ %19, %21 ]
  %.09 = phi i32 [ 0, %3 ], [ %20, %21 ]
  %.0 = phi i32 [ 0, %3 ], [ %22, %21 ]
  %5 = zext i8 %2 to i32
  %6 = icmp slt i32 %.0, %5
  br i1 %6, label %7, label %10

7:                                                ; preds = %4
  %8 = icmp ne i32 %.010, 0
  %9 = xor i1 %8, true
  br label %10

10:                                               ; preds = %7, %4
  %11 = phi i1 [ false, %4 ], [ %9, %7 ]
  br i1 %11, label %13, label %12

12:                                               ; preds = %10
  br label %23

13:                                               ; preds = %10
  %14 = load i32, ptr @verbosity, align 4, !tbaa !4
  %15 = icmp sge i32 %14, 2
  br i1 %15, label %16, label %trace.exit

16:                                               ; preds = %13
  call void @report(ptr noundef @.str.3) #8
  br label %trace.exit

trace.exit:                                       ; preds = %13, %16
  %17 = call i32 %0(ptr noundef %1)
  %18 = icmp eq i32 %17, 0
  %19 = zext i1 %18 to i32
  %20 = add nsw i32 %.09, 1
  br label %21

21:                                               ; preds = %trace.exit
  %22 = add nsw i32 %.0, 1
  br label %4, !llvm.loop !85

23:                                               ; preds = %12
  %24 = zext i8 %2 to i32
  %25 = icmp sgt i32 %24, 255
  br i1 %25, label %26, label %27

26:                                               ; preds = %23
  call void @report(ptr noundef @.str.4) #8
  br label %27

27:                                               ; preds = %26, %23
  ret i32 %.010
}

; Function Attrs: nounwind uwtable
define dso_local void @apply_flags(i32 noundef %0, ptr noundef %1) #0 {
  %3 = and i32 %0, 1
  %4 = and i32 %0, 2
  %5 = icmp ne i32 %3, 0
  br i1 %5, label %6, label %9

6:                                                ; preds = %2
  %7 = icmp ne i32 %4, 0
  br i1 %7, label %8, label %9

8:                                                ; preds = %6
  store i32 0, ptr @error_count, align 4, !tbaa !4
  br label %9

9:                                                ; preds = %8, %6, %2
  %10 = icmp ne i32 %3, 0
  br i1 %10, label %15, label %11

11:                                               ; preds = %9
  %12 = load i32, ptr @verbosity, align 4, !tbaa !4
  %13 = icmp sge i32 %12, 1
  br i1 %13, label %14, label %trace.exit

14:                                               ; preds = %11
  call void @report(ptr noundef @.str.5) #8
  br label %trace.exit

trace.exit:                                       ; preds = %11, %14
  br label %15

15:                                               ; preds = %trace.exit, %9
  %16 = icmp ne i32 %4, 0
  br i1 %16, label %17, label %19

17:                                               ; preds = %15
  %18 = getelementptr inbounds nuw %struct.lexer, ptr %1, i32 0, i32 2
  store i32 1, ptr %18, align 8, !tbaa !23
  br label %19

19:                                               ; preds = %17, %15
  ret void
}

; Function Attrs: nocallback nofree nounwind willreturn memory(argmem: readwrite)
declare void @llvm.memcpy.p0.p0.i64(ptr noalias writeonly captures(none), ptr noalias readonly captures(none), i64, i1 immarg) #7

attributes #0 = { nounwind uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #1 = { nocallback nofree nosync nounwind willreturn memory(argmem: readwrite) }
attributes #2 = { "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #3 = { nounwind willreturn memory(read) "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #4 = { nocallback nofree nounwind willreturn memory(argmem: write) }
attributes #5 = { nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none) }
attributes #6 = { noreturn "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #7 = { nocallback nofree nounwind willreturn memory(argmem: readwrite) }
attributes #8 = { nounwind }
attributes #9 = { noreturn nounwind }
attributes #10 = { nounwind willreturn memory(read) }
attributes #11 = { noreturn }

!llvm.module.flags = !{!0, !1, !2, !3}
!llvm.errno.tbaa = !{!4}

!0 = !{i32 1, !"wchar_size", i32 4}
!1 = !{i32 8, !"PIC Level", i32 2}
!2 = !{i32 7, !"PIE Level", i32 2}
!3 = !{i32 7, !"uwtable", i32 2}
!4 = !{!5, !5, i64 0}
!5 = !{!"int", !6, i64 0}
!6 = !{!"omnipotent char", !7, i64 0}
!7 = !{!"Simple C/C++ TBAA"}
!8 = !{!6, !6, i64 0}
!9 = distinct !{!9, !10}
!10 = !{!"llvm.loop.mustprogress"}
!11 = distinct !{!11, !10}
!12 = !{!13, !13, i64 0}
!13 = !{!"long", !6, i64 0}
!14 = distinct !{!14, !10}
!15 = distinct !{!15, !10}
!16 = distinct !{!16, !10}
!17 = distinct !{!17, !10}
!18 = distinct !{!18, !10}
!19 = !{!20, !21, i64 0}
!20 = !{!"lexer", !21, i64 0, !21, i64 8, !5, i64 16}
!21 = !{!"p1 omnipotent char", !22, i64 0}
!22 = !{!"any pointer", !6, i64 0}
!23 = !{!20, !5, i64 16}
!24 = distinct !{!24, !10}
!25 = !{!20, !21, i64 8}
!26 = distinct !{!26, !10}
!27 = distinct !{!27, !10}
!28 = !{!29, !13, i64 16}
!29 = !{!"buffer", !21, i64 0, !13, i64 8, !13, i64 16}
!30 = !{!29, !13, i64 8}
!31 = !{!29, !21, i64 0}
!32 = distinct !{!32, !10}
!33 = !{!34, !35, i64 0}
!34 = !{!"node", !35, i64 0, !35, i64 8, !35, i64 16, !21, i64 24, !5, i64 32}
!35 = !{!"p1 _ZTS4node", !22, i64 0}
!36 = distinct !{!36, !10}
!37 = !{!34, !5, i64 32}
!38 = distinct !{!38, !10}
!39 = !{!34, !21, i64 24}
!40 = !{!35, !35, i64 0}
!41 = distinct !{!41, !10}
!42 = !{!34, !35, i64 8}
!43 = !{!34, !35, i64 16}
!44 = distinct !{!44, !10}
!45 = !{!46, !47, i64 0}
!46 = !{!"table", !47, i64 0, !5, i64 8, !5, i64 12}
!47 = !{!"p2 _ZTS4node", !48, i64 0}
!48 = !{!"any p2 pointer", !22, i64 0}
!49 = !{!46, !5, i64 8}
!50 = !{!46, !5, i64 12}
!51 = !{!52, !5, i64 68}
!52 = !{!"ring", !6, i64 0, !5, i64 64, !5, i64 68}
!53 = !{!52, !5, i64 64}
!54 = distinct !{!54, !10}
!55 = distinct !{!55, !10}
!56 = distinct !{!56, !10}
!57 = distinct !{!57, !10}
!58 = distinct !{!58, !10}
!59 = distinct !{!59, !10}
!60 = distinct !{!60, !10}
!61 = distinct !{!61, !10}
!62 = distinct !{!62, !10}
!63 = distinct !{!63, !10}
!64 = distinct !{!64, !10}
!65 = distinct !{!65, !10}
!66 = distinct !{!66, !10}
!67 = distinct !{!67, !10}
!68 = distinct !{!68, !10}
!69 = !{!70, !70, i64 0}
!70 = !{!"double", !6, i64 0}
!71 = distinct !{!71, !10}
!72 = !{!73, !73, i64 0}
!73 = !{!"float", !6, i64 0}
!74 = distinct !{!74, !10}
!75 = !{!76, !70, i64 8}
!76 = !{!"vector", !70, i64 0, !70, i64 8, !70, i64 16}
!77 = !{!76, !70, i64 16}
!78 = !{!76, !70, i64 0}
!79 = distinct !{!79, !10}
!80 = distinct !{!80, !10}
!81 = !{!82, !5, i64 0}
!82 = !{!"value", !5, i64 0, !6, i64 8}
!83 = distinct !{!83, !10}
!84 = !{!22, !22, i64 0}
!85 = distinct !{!85, !10}
