package clients

import (
	"context"
	"errors"
	"slices"

	"github.com/anthropics/anthropic-sdk-go/v2"
	anthropicoption "github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"
	"google.golang.org/genai"
)

const prompt = "Look it up."

type goCall func(ctx context.Context, base string, stream bool) (wantsTool bool, text string, err error)

var goCalls = map[string]goCall{"chat": goChat, "responses": goResponses, "anthropic": goAnthropic, "gemini": goGemini}

func goAgent(call goCall, stream bool) agent {
	return func(ctx context.Context, base string) (string, error) {
		for {
			wantsTool, text, err := call(ctx, base, stream)
			if refusal, ok := errors.AsType[*openai.Error](err); ok {
				return refusal.Message, err // its Error method leaves the message out
			} else if err != nil {
				return err.Error(), err
			}
			if !wantsTool {
				return text, nil
			}
		}
	}
}

func goChat(ctx context.Context, base string, stream bool) (bool, string, error) {
	client := openai.NewClient(option.WithBaseURL(base+"/openai/v1"), option.WithAPIKey("k"))
	params := openai.ChatCompletionNewParams{Model: "gpt-4o", Messages: []openai.ChatCompletionMessageParamUnion{openai.UserMessage(prompt)}}
	var whole openai.ChatCompletionAccumulator
	reply, err := &whole.ChatCompletion, error(nil)
	if stream {
		events := client.Chat.Completions.NewStreaming(ctx, params)
		for events.Next() {
			whole.AddChunk(events.Current())
		}
		err = events.Err()
	} else {
		reply, err = client.Chat.Completions.New(ctx, params)
	}
	if err != nil {
		return false, "", err
	}
	return len(reply.Choices[0].Message.ToolCalls) > 0, reply.Choices[0].Message.Content, nil
}

func goResponses(ctx context.Context, base string, stream bool) (bool, string, error) {
	client := openai.NewClient(option.WithBaseURL(base+"/openai/v1"), option.WithAPIKey("k"))
	params := responses.ResponseNewParams{Model: "gpt-4o", Input: responses.ResponseNewParamsInputUnion{OfString: openai.String(prompt)}}
	reply, err := new(responses.Response), error(nil)
	if stream {
		events := client.Responses.NewStreaming(ctx, params)
		for events.Next() {
			*reply = events.Current().Response
		}
		err = events.Err()
	} else {
		reply, err = client.Responses.New(ctx, params)
	}
	if err != nil {
		return false, "", err
	}
	if reply.Status != "completed" {
		return false, "", errors.New(reply.Error.Message)
	}
	return slices.ContainsFunc(reply.Output, func(item responses.ResponseOutputItemUnion) bool { return item.Type == "function_call" }), reply.OutputText(), nil
}

func goAnthropic(ctx context.Context, base string, stream bool) (bool, string, error) {
	client := anthropic.NewClient(anthropicoption.WithBaseURL(base+"/anthropic"), anthropicoption.WithAPIKey("k"))
	params := anthropic.MessageNewParams{Model: "claude-sonnet-4-6", MaxTokens: 100, Messages: []anthropic.MessageParam{anthropic.NewUserMessage(anthropic.NewTextBlock(prompt))}}
	reply, err := new(anthropic.Message), error(nil)
	if stream {
		events := client.Messages.NewStreaming(ctx, params)
		for err == nil && events.Next() {
			err = reply.Accumulate(events.Current())
		}
		err = errors.Join(err, events.Err())
	} else {
		reply, err = client.Messages.New(ctx, params)
	}
	if err != nil {
		return false, "", err
	}
	return reply.StopReason == "tool_use", reply.Content[0].Text, nil
}

func goGemini(ctx context.Context, base string, stream bool) (wantsTool bool, text string, err error) {
	client, err := genai.NewClient(ctx, &genai.ClientConfig{APIKey: "k", Backend: genai.BackendGeminiAPI, HTTPOptions: genai.HTTPOptions{BaseURL: base + "/gemini"}})
	if err != nil {
		return false, "", err
	}
	take := func(chunk *genai.GenerateContentResponse, failure error) bool {
		if err = failure; err == nil && len(chunk.Candidates) > 0 {
			for _, part := range chunk.Candidates[0].Content.Parts {
				wantsTool, text = wantsTool || part.FunctionCall != nil, text+part.Text
			}
		}
		return err == nil
	}
	if stream {
		for chunk, failure := range client.Models.GenerateContentStream(ctx, "gemini-2.5-flash", genai.Text(prompt), nil) {
			if !take(chunk, failure) {
				break
			}
		}
	} else {
		take(client.Models.GenerateContent(ctx, "gemini-2.5-flash", genai.Text(prompt), nil))
	}
	return wantsTool, text, err
}
