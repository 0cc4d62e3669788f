// A pass plugin for LLVM 22, with a bug that can be switched on. docs/tasks/miscompile.md checks it.
//
//   clang++-22 -shared -fPIC $(llvm-config-22 --cxxflags) examples/plugin/shift.cpp -o shift.so
//
// The pass `shift` turns an exact signed division by a power of two into a shift. With `-shift-hastily` it does so with
// any such division, which rounds a negative number the wrong way. With `-shift-and-crash` it aborts on one.

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace llvm::PatternMatch;

static cl::opt<bool> Hastily("shift-hastily", cl::desc("Shift in place of divisions that are not exact too"));
static cl::opt<bool> Crash("shift-and-crash", cl::desc("Abort on a division"));

struct ShiftPass : PassInfoMixin<ShiftPass> {
  PreservedAnalyses run(Function &F, FunctionAnalysisManager &) {
    bool Changed = false;
    for (Instruction &I : make_early_inc_range(instructions(F))) {
      Value *Dividend;
      const APInt *Divisor;
      if (!match(&I, m_SDiv(m_Value(Dividend), m_Power2(Divisor))) || Divisor->isNegative())
        continue;
      if (Crash)
        abort();
      if (!I.isExact() && !Hastily)
        continue;
      Constant *Amount = ConstantInt::get(I.getType(), Divisor->logBase2());
      ReplaceInstWithInst(&I, BinaryOperator::CreateAShr(Dividend, Amount));
      Changed = true;
    }
    return Changed ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }
};

static void registerPass(PassBuilder &Builder) {
  // Without this, LLVM's messages and Thimble's know the pass by its class.
  if (PassInstrumentationCallbacks *Callbacks = Builder.getPassInstrumentationCallbacks())
    Callbacks->addClassToPassName(ShiftPass::name(), "shift");
  Builder.registerPipelineParsingCallback([](StringRef Name, FunctionPassManager &Passes, auto) {
    if (Name == "shift")
      Passes.addPass(ShiftPass());
    return Name == "shift";
  });
  Builder.registerPeepholeEPCallback([](FunctionPassManager &Passes, OptimizationLevel) { Passes.addPass(ShiftPass()); });
}

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() { return {LLVM_PLUGIN_API_VERSION, "shift", "1", registerPass}; }
