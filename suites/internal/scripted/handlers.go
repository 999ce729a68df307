package scripted

import (
	"net/http"
	"net/http/httptest"
)

// handled lets a test's Handlers answer before the API server does.
type handled struct{ server }

// RoundTrip implements http.RoundTripper.
func (h handled) RoundTrip(request *http.Request) (*http.Response, error) {
	h.mutex.Lock()
	unreachable := h.faults.Unreachable
	h.mutex.Unlock()
	if _, pattern := h.Handlers.Handler(request); pattern == "" || unreachable {
		return h.server.RoundTrip(request)
	}
	recorder := httptest.NewRecorder()
	h.Handlers.ServeHTTP(recorder, request.Clone(request.Context()))
	response := recorder.Result()
	response.Request = request
	return response, nil
}
