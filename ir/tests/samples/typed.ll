; As LLVM 15 writes it with typed pointers and debug intrinsics.
%node = type { i32, %node*, [2 x i8 addrspace(1)*] }

@text = constant [3 x i8] c"%d\00"

declare i32 @print(i8*, ...)
declare void @llvm.dbg.value(metadata, metadata, metadata)

define %node* @walk(%node* %0, void (i32*)* %visit) !dbg !3 {
  %slot = alloca i32
  br label %2

2:
  %3 = phi %node* [ %0, %1 ], [ %next, %2 ]
  call void @llvm.dbg.value(metadata %node* %3, metadata !4, metadata !DIExpression()), !dbg !5
  %link = getelementptr inbounds %node, %node* %3, i64 0, i32 1
  %far = getelementptr %node, %node* %3, i64 0, i32 2, i64 1
  %bytes = load i8 addrspace(1)*, i8 addrspace(1)** %far
  %next = load %node*, %node** %link
  call void %visit(i32* %slot)
  call i32 (i8*, ...) @print(i8* getelementptr inbounds ([3 x i8], [3 x i8]* @text, i64 0, i64 0), i32 1)
  %end = icmp eq %node* %next, null
  br i1 %end, label %5, label %2

5:
  ret %node* %3
}

!llvm.dbg.cu = !{!1}
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2, emissionKind: FullDebug)
!2 = !DIFile(filename: "walk.c", directory: "")
!3 = distinct !DISubprogram(name: "walk", file: !2, unit: !1, spFlags: DISPFlagDefinition)
!4 = !DILocalVariable(name: "at", scope: !3)
!5 = !DILocation(line: 1, scope: !3)
