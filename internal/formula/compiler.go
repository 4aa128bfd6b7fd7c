package formula

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
)

// An evaluator computes a subexpression from the values of the variables. A condition is 0 or 1.
type evaluator func(arguments []float64) float64

type valueType string

const (
	numberType    valueType = "a number"
	conditionType valueType = "a condition"
)

type binaryOperator struct {
	operand, result valueType
	apply           func(a, b float64) float64
}

var (
	unaryFunctions = map[string]func(float64) float64{
		"abs": math.Abs, "atan": math.Atan, "ceil": math.Ceil, "cos": math.Cos, "exp": math.Exp, "floor": math.Floor,
		"log": math.Log, "log2": math.Log2, "log10": math.Log10, "round": math.Round, "sin": math.Sin,
		"sqrt": math.Sqrt, "tan": math.Tan, "tanh": math.Tanh,
	}
	binaryFunctions = map[string]func(a, b float64) float64{"max": math.Max, "min": math.Min}
	binaryOperators = map[string]binaryOperator{
		"+":   {numberType, numberType, func(a, b float64) float64 { return a + b }},
		"-":   {numberType, numberType, func(a, b float64) float64 { return a - b }},
		"*":   {numberType, numberType, func(a, b float64) float64 { return a * b }},
		"/":   {numberType, numberType, func(a, b float64) float64 { return a / b }},
		"^":   {numberType, numberType, math.Pow},
		"**":  {numberType, numberType, math.Pow},
		"<":   {numberType, conditionType, func(a, b float64) float64 { return toNumber(a < b) }},
		"<=":  {numberType, conditionType, func(a, b float64) float64 { return toNumber(a <= b) }},
		">":   {numberType, conditionType, func(a, b float64) float64 { return toNumber(a > b) }},
		">=":  {numberType, conditionType, func(a, b float64) float64 { return toNumber(a >= b) }},
		"==":  {numberType, conditionType, func(a, b float64) float64 { return toNumber(a == b) }},
		"!=":  {numberType, conditionType, func(a, b float64) float64 { return toNumber(a != b) }},
		"and": {conditionType, conditionType, math.Min},
		"&&":  {conditionType, conditionType, math.Min},
		"or":  {conditionType, conditionType, math.Max},
		"||":  {conditionType, conditionType, math.Max},
	}
)

func toNumber(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

// A compiler collects the variables of a syntax tree, and its first error.
type compiler struct {
	variables []string
	err       error
}

func (c *compiler) recordError(format string, args ...any) {
	c.err = cmp.Or(c.err, fmt.Errorf(format, args...))
}

// compileNode returns the evaluator of a node of the expected type. It is invalid if c.err is set.
func (c *compiler) compileNode(node ast.Node, expected valueType) evaluator {
	if c.err != nil {
		return nil
	}
	var evaluate evaluator
	actual := numberType
	switch n := node.(type) {
	case *ast.FloatNode:
		evaluate = newConstant(n.Value)
	case *ast.IntegerNode:
		evaluate = newConstant(float64(n.Value))
	case *ast.IdentifierNode:
		evaluate = c.compileIdentifier(n.Value)
	case *ast.UnaryNode:
		evaluate, actual = c.compileUnary(n)
	case *ast.BinaryNode:
		operator, ok := binaryOperators[n.Operator]
		if !ok {
			c.recordError("no operator %s", n.Operator)
		}
		evaluate = newBinary(operator.apply, c.compileNode(n.Left, operator.operand), c.compileNode(n.Right, operator.operand))
		actual = operator.result
	case *ast.ConditionalNode:
		evaluate, actual = c.compileConditional(n, expected), expected
	case *ast.BuiltinNode:
		evaluate = c.compileCall(n.Name, n.Arguments)
	case *ast.CallNode:
		evaluate = c.compileCall(n.Callee.String(), n.Arguments)
	default:
		c.recordError("%s is not arithmetic", node)
	}
	if c.err == nil && actual != expected {
		c.recordError("%s is %s, expected %s", node, actual, expected)
	}
	return evaluate
}

func newConstant(value float64) evaluator { return func([]float64) float64 { return value } }

func newBinary(apply func(a, b float64) float64, left, right evaluator) evaluator {
	return func(arguments []float64) float64 { return apply(left(arguments), right(arguments)) }
}

func (c *compiler) compileIdentifier(name string) evaluator {
	if name == "pi" {
		return newConstant(math.Pi)
	}
	if !slices.Contains(c.variables, name) {
		c.variables = append(c.variables, name)
	}
	index := slices.Index(c.variables, name)
	return func(arguments []float64) float64 { return arguments[index] }
}

func (c *compiler) compileUnary(n *ast.UnaryNode) (evaluator, valueType) {
	switch n.Operator {
	case "+":
		return c.compileNode(n.Node, numberType), numberType
	case "-":
		operand := c.compileNode(n.Node, numberType)
		return func(arguments []float64) float64 { return -operand(arguments) }, numberType
	}
	operand := c.compileNode(n.Node, conditionType)
	return func(arguments []float64) float64 { return 1 - operand(arguments) }, conditionType
}

func (c *compiler) compileConditional(n *ast.ConditionalNode, expected valueType) evaluator {
	condition := c.compileNode(n.Cond, conditionType)
	ifTrue := c.compileNode(n.Exp1, expected)
	ifFalse := c.compileNode(n.Exp2, expected)
	return func(arguments []float64) float64 {
		if condition(arguments) != 0 {
			return ifTrue(arguments)
		}
		return ifFalse(arguments)
	}
}

func (c *compiler) compileCall(name string, operands []ast.Node) evaluator {
	unary, binary := unaryFunctions[name], binaryFunctions[name]
	switch {
	case unary != nil && len(operands) == 1:
		operand := c.compileNode(operands[0], numberType)
		return func(arguments []float64) float64 { return unary(operand(arguments)) }
	case binary != nil && len(operands) == 2:
		return newBinary(binary, c.compileNode(operands[0], numberType), c.compileNode(operands[1], numberType))
	case unary != nil:
		c.recordError("%s takes 1 argument, got %d", name, len(operands))
	case binary != nil:
		c.recordError("%s takes 2 arguments, got %d", name, len(operands))
	default:
		names := slices.AppendSeq(slices.Collect(maps.Keys(unaryFunctions)), maps.Keys(binaryFunctions))
		slices.Sort(names)
		c.recordError("no function %s (choose from %s)", name, strings.Join(names, ", "))
	}
	return nil
}
