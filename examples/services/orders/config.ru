# frozen_string_literal: true

# Takes orders, and keeps the last for each customer.
require 'json'
require 'sinatra/base'

class Orders < Sinatra::Base
  LAST = {}

  get '/orders/:customer' do
    JSON.generate(LAST.fetch(params[:customer], {}))
  end

  post '/orders/:customer' do
    JSON.generate(LAST[params[:customer]] = { item: params[:item], at: Time.now })
  end
end

run Orders
