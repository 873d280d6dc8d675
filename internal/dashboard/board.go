package dashboard

import (
	"net/http"
	"slices"

	"github.com/flow/flow/host/event"
)

const shownCards = 30

// A column is one step of a workflow, with the runs that stand in it.
type column struct {
	Name  string
	Cards []card
	Count int // with those that are not shown
}

// More counts the runs that there is no room for.
func (c column) More() int { return c.Count - len(c.Cards) }

func (d *Dashboard) boardPage(r *http.Request) ([]byte, error) {
	o, err := d.overview(r)
	if err != nil {
		return nil, err
	}
	if o.Workflow == "" && len(o.Cards) > 0 {
		// Not the newest run's, which would switch the board under its reader whenever one starts.
		o.Workflow = busiest(o.Cards)
		o.Cards = slices.DeleteFunc(o.Cards, func(c card) bool { return c.Workflow != o.Workflow })
	}
	isOnBoard := func(c card) bool { return o.picks(c, o.terms()) }
	elsewhere := slices.DeleteFunc(slices.Clone(o.Needy), isOnBoard)
	return render(dashboardKit(), "board", o.title("Board"), struct {
		overview
		Elsewhere column // the runs that need a person, and that the columns lack
		Columns   []column
	}{o, column{Cards: elsewhere[:min(len(elsewhere), shownCards)], Count: len(elsewhere)}, columnsOf(o.Cards)})
}

// busiest names the workflow with the most runs.
func busiest(cards []card) (name string) {
	counts := map[string]int{}
	for _, c := range slices.Backward(cards) {
		if counts[c.Workflow]++; counts[c.Workflow] > counts[name] {
			name = c.Workflow
		}
	}
	return name
}

// columnsOf takes runs newest first. The newest has the say on steps, and older ones add those that it lacks.
func columnsOf(cards []card) (columns []column) {
	if len(cards) == 0 {
		return nil
	}
	for _, name := range cards[0].Steps {
		columns = append(columns, column{Name: name})
	}
	slices.SortStableFunc(cards, moreUrgent)
	done := column{Name: "Done"}
	for _, c := range cards {
		into := &done
		if c.Status != event.Succeeded {
			into = columnNamed(&columns, c.Step)
		}
		if into.Count++; into.Count <= shownCards {
			into.Cards = append(into.Cards, c)
		}
	}
	return append(columns, done)
}

func columnNamed(columns *[]column, step string) *column {
	if step == "" {
		step = "Under way"
	}
	i := slices.IndexFunc(*columns, func(c column) bool { return c.Name == step })
	if i < 0 {
		i, *columns = len(*columns), append(*columns, column{Name: step})
	}
	return &(*columns)[i]
}
