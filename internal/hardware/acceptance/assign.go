package acceptance

import (
	"math"
	"slices"
)

// assign gives each row a column of its own so that the sum of the costs is the least, and returns each column's
// row, or -1. There must be at least as many columns as rows. This is the Hungarian method.
func assign(rows, columns int, cost func(row, column int) int64) (rowOf []int) {
	a := assignment{
		cost:        cost,
		rowOf:       slices.Repeat([]int{-1}, columns+1),
		rowPrice:    make([]int64, rows),
		columnPrice: make([]int64, columns+1),
		distance:    make([]int64, columns+1),
		cameFrom:    make([]int, columns+1),
		reached:     make([]bool, columns+1),
	}
	for row := range rows {
		a.add(row)
	}
	return a.rowOf[:columns]
}

// assignment has one more column than the problem, in which each new row starts.
type assignment struct {
	cost                  func(row, column int) int64
	rowOf                 []int
	rowPrice, columnPrice []int64

	// These belong to the search for one row's path.
	distance []int64
	cameFrom []int
	reached  []bool
}

// add finds the cheapest chain of moves that ends in a free column, and makes them.
func (a *assignment) add(row int) {
	start := len(a.rowOf) - 1
	a.rowOf[start] = row
	clear(a.reached)
	for i := range a.distance {
		a.distance[i] = math.MaxInt64
	}
	column := start
	for a.rowOf[column] >= 0 {
		column = a.reachNearest(column)
	}
	for column != start {
		a.rowOf[column] = a.rowOf[a.cameFrom[column]]
		column = a.cameFrom[column]
	}
}

// reachNearest extends the search through a column's row, and returns the nearest column that it has not reached.
func (a *assignment) reachNearest(from int) (nearest int) {
	a.reached[from] = true
	row := a.rowOf[from]
	step := int64(math.MaxInt64)
	for column, reached := range a.reached {
		if reached {
			continue
		}
		if d := a.cost(row, column) - a.rowPrice[row] - a.columnPrice[column]; d < a.distance[column] {
			a.distance[column] = d
			a.cameFrom[column] = from
		}
		// Among equals a free column ends the search at once, which keeps a list of like parts quick.
		if a.distance[column] < step || a.distance[column] == step && a.rowOf[nearest] >= 0 && a.rowOf[column] < 0 {
			step = a.distance[column]
			nearest = column
		}
	}
	for column, reached := range a.reached {
		if reached {
			a.rowPrice[a.rowOf[column]] += step
			a.columnPrice[column] -= step
		} else {
			a.distance[column] -= step
		}
	}
	return nearest
}
